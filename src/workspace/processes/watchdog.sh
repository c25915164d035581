#!/bin/sh
# Ends the commands that Tally leaves behind when it dies. It is the search of process-tree.ts, and can rely on
# nothing but sh. Each line of input is the whole list, with entries `since:mark:session:session...`. Each step gets
# a process's id, parent, group, session and start. Without /proc, only the groups of the entries are ended.
# Lists are words in a string, so they are split on purpose:
# shellcheck disable=SC2086,SC1007

while read -r line; do entries=$line; done
[ "$entries" ] || exit
orphan=$(sleep 1 > /dev/null & echo $!)
read -r stat < "/proc/$orphan/stat" && set -- ${stat##*) } && adopter=$2
split() { IFS=:; set -- $1 $2; unset IFS; "$@"; }
each() { for row in $table; do split $1 $row; done; }
has() { case $1 in *" $2 "*) ;; *) false ;; esac; }
is_marked() { case $marked in *"/$1/"*) ;; *) false ;; esac; }
note_older() { [ $5 -lt $since ] && older="$older $1 " older_sessions="$older_sessions $4 "; }
note_leak() {
  is_marked $1 && ! has "$ours" $4 || return
  if has "$older_sessions" $4 || { [ $2 != "$adopter" ] && has "$older" $2; }; then marked=; fi
}
add_daemon() { [ $2 = "$adopter" ] && is_marked $1 && { [ $1 = $4 ] || ! has "$running" $4; } && ours="$ours $4 "; }
add_child() {
  has "$members" $1 && return
  if has "$ours" $4 || has "$members" $2; then ours="$ours $4 " members="$members $1 " groups="$groups $3" grew=1; fi
}
end_entry() {
  since=$1 marked=$(grep -lF "TALLY_COMMAND=$2" /proc/[0-9]*/environ)
  shift 2
  ours=" $* " groups=$* older= older_sessions= members= grew=1
  each note_older; each note_leak; each add_daemon
  while [ "$grew" ]; do grew=; each add_child; done
  for group in $groups; do [ $group -gt 1 ] && kill -s KILL -- -$group; done
}
end_all() {
  table= running=
  for file in /proc/[0-9]*/stat; do
    read -r stat < "$file" && set -- ${stat##*) } && [ "$1${18}" != Z1 ] &&
      table="$table ${stat%% *}:$2:$3:$4:${20}" running="$running ${stat%% *} "
  done
  for entry in $entries; do split end_entry $entry; done
}
end_all

# A command that had only just started is known by its mark alone. The first look misses it if Tally's exit has
# yet to make it an orphan, or if it is between two programs.
by_mark=
for entry in $entries; do case $entry in *:*:*) ;; *) by_mark="$by_mark $entry" ;; esac; done
entries=$by_mark
[ "$entries" ] && sleep 1 && end_all
