/* global document */
/** The name of the colour near the lower right corner of the canvas that `selector` matches. */
((/** @type {string} */ selector) => {
  const canvas = document.querySelector(selector);
  if (!canvas) return null;
  const [red, green, blue] = canvas.getContext('2d').getImageData(canvas.width * 0.9, canvas.height * 0.9, 1, 1).data;
  const names = ['black', 'blue', 'green', 'cyan', 'red', 'magenta', 'yellow', 'white'];
  return names[(red >> 7) * 4 + (green >> 7) * 2 + (blue >> 7)];
});
