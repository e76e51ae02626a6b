// Prints the seconds of web-ifc's fastest OpenModel on a file that is already in memory, after a warm-up.
// usage: node web_ifc.js FOLDER_WITH_NODE_MODULES FILE
const fs = require("fs");
const { IfcAPI, LogLevel } = require(require.resolve("web-ifc", { paths: [process.argv[2]] }));

(async () => {
  const api = new IfcAPI();
  await api.Init();
  api.SetLogLevel(LogLevel.LOG_LEVEL_OFF);
  const bytes = new Uint8Array(fs.readFileSync(process.argv[3]));
  const times = [];
  for (let run = 0; run < 6; ++run) {
    const start = performance.now();
    const model = api.OpenModel(bytes);
    times.push((performance.now() - start) / 1000);
    if (model < 0) process.exit(1);
    api.CloseModel(model);
  }
  console.log(Math.min(...times.slice(1)));
})();
