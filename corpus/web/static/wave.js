// Draws a waveform.

const peaks = new WeakMap();

/** Fills a canvas with some seconds of an audio buffer, in the canvas's CSS colour. The buffer's peak is full height. */
export function drawWave(canvas, buffer, from, seconds) {
  const samples = buffer.getChannelData(0);
  if (!peaks.has(buffer)) peaks.set(buffer, samples.reduce((peak, each) => Math.max(peak, Math.abs(each)), 1e-3));
  const width = (canvas.width = Math.round(canvas.clientWidth * devicePixelRatio));
  const height = (canvas.height = Math.round(canvas.clientHeight * devicePixelRatio));
  const pen = canvas.getContext("2d");
  pen.fillStyle = getComputedStyle(canvas).color;
  const scale = (height / 2 - 1) / peaks.get(buffer);
  const sampleAt = (column) => Math.round((from + (seconds * column) / width) * buffer.sampleRate);
  for (let column = 0; column < width && sampleAt(column) < samples.length; column++) {
    let [low, high] = [Infinity, -Infinity];
    // With the next column's first sample, so that the line is never broken.
    for (const sample of samples.subarray(sampleAt(column), sampleAt(column + 1) + 1)) {
      if (sample < low) low = sample;
      if (sample > high) high = sample;
    }
    pen.fillRect(column, height / 2 - high * scale - 0.5, 1, (high - low) * scale + 1);
  }
}
