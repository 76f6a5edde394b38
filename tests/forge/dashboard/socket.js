/* global location */
/** From a dashboard page, sends requests on a socket of its own, and gives the messages up to the first refusal. */
((/** @type {object[]} */ requests) => new Promise((resolve) => {
  const socket = new WebSocket(`ws://${location.host}${location.pathname}socket`);
  const messages = [];
  socket.onmessage = ({ data }) => {
    messages.push(typeof data === 'string' ? JSON.parse(data) : { type: 'picture' });
    if (messages.length === 1) requests.forEach((request) => socket.send(JSON.stringify(request)));
    if (messages.at(-1).type === 'refused') socket.close();
  };
  socket.onclose = () => resolve(messages);
}));
