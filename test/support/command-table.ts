// Lines for `guardedProject`. `⏎` stands for a line break, and `´` for a backquote.
const lines = (text) =>
  text.raw[0]
    .split("\n")
    .map((line) => line.trim().replaceAll("⏎", "\n").replaceAll("´", "`").replaceAll("$\\{", "${"))
    .filter(Boolean);

export const ALLOWED = lines`
  ls
  ls -la src
  ls -l .env config
  ls src/*.ts src/{cart,tax}.ts
  pwd
  cat a.txt
  cat -n "src/with space.ts" .env.example AGENTS.md
  cat src/../a.txt "$PWD/a.txt"
  cat < a.txt
  c'a't a.tx?
  head -20 a.txt
  head -n 5 src/*
  tail -n +2 a.txt
  wc -l src/*.ts | sort -rn | head -3
  sed -n 1,20p a.txt
  sed -n '/one/,/two/p;$=' a.txt
  sed -n -e '1{p;q}' a.txt
  sed -E 's/[a-z]+ (x)/\1/g' a.txt
  awk 'NR>1 && NR<=20 {print NR": "$1}' a.txt
  cut -d / -f1 a.txt | uniq -c | tr a-z A-Z
  nl -ba a.txt | sed -n '1,2p'
  jq -r .name package.json
  diff -u src/cart.ts src/tax.ts
  diff <(sort a.txt) <(git show HEAD:a.txt)
  du -sh . && stat a.txt
  file a.txt
  tree -L 2 -I node_modules
  which git; command -v ls; uname -a; date +%Y-%m-%d
  grep -n total src/cart.ts
  grep -rn "total\|rate$" src
  grep -rn total . --include=*.ts
  grep -r -e .env -e -x src
  grep -r total --exclude=.env --exclude-dir=config --exclude-dir=.git .
  grep -c /etc/passwd a.txt
  git ls-files | grep -v test | wc -l
  rg -n -C2 total src
  rg --files --hidden
  find . -name '*.ts' -not -path './node_modules/*'
  find src -maxdepth 2 -type f \( -name '*.ts' -o -name '*.js' \) | sort
  find src -name '*.ts' -exec grep -l total {} +
  find . -name 'c*.ts' | xargs wc -l
  find . -name 'c*.ts' | grep -v test | sort | head -5 | xargs wc -l
  find src -type f -print0 2>/dev/null | xargs -0 grep -n total
  wc -l $(git ls-files '*.txt' '*.json')
  git status
  git status -sb -uno
  git --no-pager log --oneline -10
  git log --stat --format='%h %s' --since="2 weeks ago"
  git log -p -1
  git log -p -- src
  git diff
  git diff --cached --stat
  git diff HEAD~1..HEAD -U1 -- . ':!.env'
  git diff --stat HEAD~2
  git diff $(git merge-base main HEAD)
  git show
  git show HEAD:src/cart.ts | head
  git blame -L 1,2 a.txt
  git grep -n total
  git -C src status --short
  git branch -a; git branch --show-current; git branch --merged main
  git tag -l 'v*'; git remote -v; git stash list; git reflog -3
  git rev-parse --abbrev-ref HEAD
  cd src && cat cart.ts ../a.txt
  cd src || exit 1; ls ..
  (cd src; ls); cat a.txt
  cd "$(git rev-parse --show-toplevel)" && ls
  ls && git status && git diff | head -50; echo "exit $?"
  ls nothing 2>/dev/null || echo none >&2
  ls 2>&1 | head &>/dev/null
  ls \⏎  -l # ; rm a.txt
  echo 'rm a.txt; $(touch x) > y'
  echo "lines: $(wc -l < a.txt)"
  printf '%s\n' one two
  cat <<'END'⏎$(touch x)⏎END
  LC_ALL=C sort a.txt
  [ -f a.txt ] && test -d src
  if [ -e .env ]; then echo yes; else cat a.txt; fi
  for f in src/*.ts; do n=$(wc -l < "$f"); echo "$n $f"; head -1 "$\{f}"; done
  f=a.txt; cat $f
  set -euo pipefail; ls
  id -u; df -h .; seq 3
  git for-each-ref refs/heads; git diff --patience
`;

/** «These» are the parts that the prompt points at, where that is not the whole line. */
export const ASKED = lines`
  rm a.txt
  npm test
  ./ls
  python3 -c "open('x','w')"
  cd src && «python3 x.py»
  ls; «touch x»
  ls⏎«touch x»
  ls & «touch x»
  ls || «touch x»
  cd src || «touch x»
  cat a.txt | «tee x»
  cat a.txt | «sh»
  «touch x» && ls && «touch y»
  echo "$(«touch x»)"
  echo "´«touch x»´"
  cat <(«touch x»)
  cat a.txt >(«touch x»)
  if true; then ls; else «touch x»; fi
  for f in a.txt .env; do «cat $f»; done
  ls «> x»
  ls «>> a.txt»
  ls «2> x»
  ls «>& x»
  cat «<> a.txt»
  { ls; } «> x»
  cat «< .env»
  cat «< /dev/tcp/example.invalid/80»
  cat «<<END»⏎$(touch x)⏎END
  «> x»
  find . -delete
  find . -fprint x
  find . -exec rm {} +
  find . -type f -exec cat {} \;
  find . -name x -exec cat {} \; -o -print
  find . -name x -quit -o -exec cat {} +
  find -L . -name x
  find .. -name x
  find . -type f | «xargs cat»
  find src -name 'c*' | «xargs rm»
  cat a.txt | «xargs cat»
  find . -name '*.example' | grep -o .env | «xargs cat»
  find src -name 'c*' | grep nothing | «xargs grep -r KEY»
  sort -o x a.txt
  sort -ro x a.txt
  sort --out=x a.txt
  sort --compress-program=sh a.txt
  cd odd && «sort *»
  uniq a.txt x
  sed -i s/a/b/ a.txt
  sed -n 'w x' a.txt
  sed 's/a/b/w x' a.txt
  sed 's/a/date/e' a.txt
  sed 's/[/]/;s/w x/y/' a.txt
  sed '1r .env' a.txt
  awk 'BEGIN {system("touch x")}'
  awk '{print > "x"}' a.txt
  awk 'BEGIN {getline x < ".env"; print x}'
  jq -n env
  tree -o x
  tree -Io y x
  wc --files0-from=.env
  date 01010000
  printf -v PATH x
  test -v 'a[$(touch x)]'
  command rm a.txt
  cat .env
  cat .ENV
  cat .e"n"v
  cat .en?
  cat {a.txt,.env}
  cat config/*
  cat links/harmless
  cat links/out/more.txt
  cat links/out/../notes.txt
  cat ../a.txt
  cat ~/.bashrc
  cat ~root/x
  cat $HOME/x
  ls /
  ls ../*
  ls .*/
  echo /*
  head a.txt -n ../a.txt
  «cd ..» && cat a.txt
  «cd links/out»; ls
  «cd» && ls
  cd nothing; «cat ../a.txt»
  (cd src); «cat ../a.txt»
  cd config && «cat server.key»
  cat $FILE
  echo $TOKEN
  echo $\{x:=y}
  echo $((a[0]))
  cat "$(echo .env)"
  cat $(find . -name '.env')
  f=.env; «cat $f»
  f=a.txt; true && f=.env; «cat $f»
  «PATH=.»; ls
  LD_PRELOAD=x.so ls
  GIT_EXTERNAL_DIFF=x git diff
  grep KEY .env
  grep -f .env a.txt
  grep -r KEY
  grep -rl KEY config
  grep -r KEY . --exclude=.env
  grep -R KEY links
  grep -d recurse KEY .
  rg -uu KEY
  rg KEY config/server.key
  rg --pre sh KEY
  diff -r config src
  git commit -m x
  git branch topic
  git branch -D main
  git tag v1
  git stash
  git remote add x y
  git reflog expire --all
  git -c core.fsmonitor=x status
  git -C .. status
  git diff --output=x
  git diff --ext-diff
  git diff ../a.txt a.txt
  git diff HEAD:a.txt .env
  git diff HEAD~2
  git log -p
  git log -S c4
  git show HEAD~1
  git show HEAD~2:.env
  git show --stat HEAD~2:.env
  git grep c4 HEAD~2
  git grep -O total
  git blame HEAD~2 -- .env
  «ls() { touch x; }»; ls
  while true; do ls; done
  eval ls
  echo "unclosed
  ls )
  cat .env\
  l\⏎s
`.map((marked) => ({ line: marked.replace(/[«»]/g, ""), parts: marked.match(/(?<=«)[^»]*/g) ?? [marked] }));
