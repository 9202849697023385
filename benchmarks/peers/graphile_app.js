// Graphile Worker's side of producer.py and stamps.py: `node graphile_app.js produce|work`.
const fs = require("node:fs");
const readline = require("node:readline");
const { Logger, makeWorkerUtils, run } = require("graphile-worker");

const BATCH = 1000;
const connectionString = process.env.DATABASE_URL;
const logger = new Logger(() => (level, message) => {
  if (level === "error" || level === "warning") console.error(message);
});

// The same clock as Python's time.monotonic().
const origin = Number(process.hrtime.bigint()) / 1e9 - performance.now() / 1e3;
const now = () => origin + performance.now() / 1e3;

async function produce() {
  const utils = await makeWorkerUtils({ connectionString, logger });
  await utils.migrate();
  console.log("ready");
  for await (const order of readline.createInterface({ input: process.stdin })) {
    const [verb, ...bounds] = order.split(" ");
    const [first, end] = bounds.map(Number);
    const started = now();
    if (verb === "each") {
      for (let number = first; number < end; number++) await utils.addJob("noop", { number });
    } else {
      for (let from = first; from < end; from += BATCH) {
        const job = (_, offset) => ({ identifier: "noop", payload: { number: from + offset } });
        await utils.addJobs(Array.from({ length: Math.min(BATCH, end - from) }, job));
      }
    }
    console.log(`${started} ${now()}`);
  }
}

// Node can't map a file, so stamps are kept in memory and written out a few milliseconds later.
function stamper(path) {
  const file = fs.openSync(path, "r+");
  const slots = new Float64Array(fs.fstatSync(file).size / 8);
  let low = Infinity;
  let high = -1;
  const flush = () => {
    fs.writeSync(file, slots, low * 8, (high - low + 1) * 8, low * 8);
    [low, high] = [Infinity, -1];
  };
  return (number) => {
    slots[number] = now();
    if (high < 0) setTimeout(flush, 5);
    low = Math.min(low, number);
    high = Math.max(high, number);
  };
}

async function work() {
  const stamp = stamper(process.env.BENCH_STAMPS);
  await run({
    logger,
    taskList: { noop: ({ number }) => stamp(number) },
    preset: {
      worker: {
        connectionString,
        concurrentJobs: 24,
        maxPoolSize: 25,
        localQueue: { size: 500 },
        completeJobBatchDelay: 0,
        failJobBatchDelay: 0,
      },
    },
  });
}

({ produce, work })[process.argv[2]]();
