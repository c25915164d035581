// Runs inside a chat's network namespace, which Tally's own process cannot enter. It starts the process that keeps the
// chat's other namespaces, opens ports there for Tally, and joins connections from outside to the servers inside.
const { spawn } = require("node:child_process");
const net = require("node:net");

const [program, ...args] = process.argv.slice(2);
// The keeper ends when its input does, which is however Tally ends. The kernel then ends all that the commands left.
const keeper = spawn(program, args, {
  stdio: ["inherit", "pipe", "inherit"],
  env: { PATH: process.env.PATH },
});
keeper.stdout.once("data", (pid) => process.send({ pid: Number(pid) }));
keeper.on("exit", () => process.exit());

process.on("message", ({ id, host, port }, outside) => {
  if (id !== undefined) {
    const server = net.createServer().on("error", () => process.send({ id }));
    server.listen(port, host, () => process.send({ id }, server, () => server.close()));
  } else if (outside) {
    const inside = net.connect({ host, port, allowHalfOpen: true });
    outside.allowHalfOpen = true;
    outside.on("error", () => inside.destroy()).pipe(inside);
    inside.on("error", () => outside.destroy()).pipe(outside);
  }
});
