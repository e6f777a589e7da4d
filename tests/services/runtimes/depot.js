// A service with one hot route, /route. It prints its address.
const http = require("http");

function distance(from, to) {
  let sum = 0;
  for (let step = 0; step < 2000; step++) sum = (sum * 31 + from * step + to) % 1000003;
  return sum;
}

function planRoute() {
  let length = 0;
  for (let stop = 0; stop < 2000; stop++) length += distance(stop, length % 97);
  return length;
}

function countStock() {
  return 7;
}

const server = http.createServer((request, response) => {
  response.write(String(request.url === "/route" ? planRoute() : countStock()));
  response.end();
});
server.listen(0, "127.0.0.1", () => console.log(`127.0.0.1:${server.address().port}`));
