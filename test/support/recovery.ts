const watched = new Set();

/** Has the hook below look after this `openTally` editor, until the returned function is called. */
export function watchTests(ui) {
  watched.add(ui);
  return () => watched.delete(ui);
}

/** `.mocharc.json` loads this file, so the hook follows every test of every file. */
export const mochaHooks = { afterEach: checkAndClearUp };

async function checkAndClearUp() {
  this.timeout(180_000);
  for (const ui of watched) {
    const rejections = ui.server.rejections.splice(0);
    // This fails the test alone. A hook that throws would end the whole run.
    const fail = (error) => this.test.error(error);
    if (rejections.length > 0) fail(new Error(`The model refused a request: ${rejections.join("; ")}`));
    else if (!this.currentTest.isFailed()) continue;
    await ui
      .screenshot(`failed-${this.currentTest.title.replace(/\W+/g, "-")}`, ["light"])
      .then(ui.reset)
      .catch(fail);
  }
}

/** A test that goes on from where the one before it ended. It is skipped if that one failed or was skipped. */
export function andThen(title, body) {
  it(title, function () {
    const { tests } = this.test.parent;
    const before = tests[tests.indexOf(this.test as Mocha.Test) - 1];
    if (before?.isFailed() || before?.isPending()) this.skip();
    return body.call(this);
  });
}
