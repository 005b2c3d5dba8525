// What github/issue-labeler does with an issue's body, less its API calls: a label needs all of its patterns to match.
// Reads {labels: {name: [pattern]}, bodies: [text]}, and writes the milliseconds and the labels for each body.
const { labels, bodies } = JSON.parse(require("node:fs").readFileSync(0, "utf8"));

function matches(body, pattern) {
  const slashed = /^\/(.+)\/(.*)$/.exec(pattern);
  return (slashed ? new RegExp(slashed[1], slashed[2]) : new RegExp(pattern)).test(body);
}

function label(body) {
  const started = performance.now();
  const names = Object.keys(labels).filter((name) => labels[name].every((pattern) => matches(body, pattern)));
  return [performance.now() - started, names];
}

bodies.slice(0, 3).forEach(label); // until its patterns are compiled
console.log(JSON.stringify(bodies.map(label)));
