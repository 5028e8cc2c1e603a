// The picture that a run made, and a heat map of what each pixel or workgroup cost.
'use strict';

// From cheap to costly. Each is brighter than the last, so the order shows without seeing colours.
const kHeatColours = [
  [28, 24, 84],
  [106, 36, 128],
  [194, 62, 92],
  [244, 136, 44],
  [252, 240, 160],
];
// Browsers refuse far larger canvases. Beyond this, a dot shows the first of its cells.
const kLargestCanvas = 4096;

function heatColour(share) {
  const place = share * (kHeatColours.length - 1);
  const index = Math.min(Math.floor(place), kHeatColours.length - 2);
  const [from, to] = [kHeatColours[index], kHeatColours[index + 1]];
  return from.map((value, channel) => value + (to[channel] - value) * (place - index));
}

class HeatMap {
  /** Layers of workgroups lie below each other. A long, thin dispatch is wrapped like text. */
  constructor({ extent, heat, cell }) {
    this.extent = extent;
    this.cell = cell;
    this.cells = new Float64Array(extent[0] * extent[1] * extent[2]);
    this.least = Infinity;
    this.most = 0;
    for (let n = 0, first = 0; n < heat.length; first += heat[n + 1], n += 2) {
      this.cells.fill(heat[n], first, first + heat[n + 1]);
      if (heat[n] > 0) this.least = Math.min(this.least, heat[n]);
      this.most = Math.max(this.most, heat[n]);
    }
    const aspect = extent[0] ** 2 / this.cells.length;
    const wraps = cell === 'workgroup' && (aspect > 16 || aspect < 1 / 4);
    this.width = wraps ? 2 ** Math.ceil(Math.log2(this.cells.length) / 2) : extent[0];
    this.height = Math.ceil(this.cells.length / this.width);
  }

  /** The scale is logarithmic, since a few cells often cost many times what the rest do. */
  draw(canvas) {
    const step = Math.ceil(Math.max(this.width, this.height) / kLargestCanvas);
    const image = new ImageData(Math.ceil(this.width / step), Math.ceil(this.height / step));
    const colours = Array.from({ length: 256 }, (_, level) => [...heatColour(level / 255), 255]);
    const range = Math.log(this.most / this.least);
    for (let y = 0; y < image.height; ++y) {
      for (let x = 0; x < image.width; ++x) {
        const cycles = this.cells[(y * this.width + x) * step];
        const share = range > 0 ? Math.log(cycles / this.least) / range : 0;
        if (cycles > 0) image.data.set(colours[Math.round(255 * share)], 4 * (y * image.width + x));
      }
    }
    Object.assign(canvas, { width: image.width, height: image.height });
    canvas.getContext('2d').putImageData(image, 0, 0);
  }

  /** The cell at these shares of the width and the height. */
  describe(across, down) {
    const place = (share, count) => Math.min(Math.max(Math.floor(share * count), 0), count - 1);
    const index = place(down, this.height) * this.width + place(across, this.width);
    if (index >= this.cells.length) return '';
    const [width, height, depth] = this.extent;
    const position = [index % width, Math.floor(index / width) % height, Math.floor(index / width / height)];
    return `(${position.slice(0, depth > 1 ? 3 : 2).join(', ')}): ${counted(this.cells[index], 'cycle')}`;
  }
}

/** Gives the canvas its shape within the panel. It shows hard edges only where it is enlarged. */
function fitCanvas(canvas) {
  canvas.style.setProperty('--aspect', canvas.width / canvas.height);
  canvas.classList.toggle('enlarged', canvas.height < canvas.clientHeight);
}

async function drawPicture(canvas, base64) {
  const bytes = Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0));
  const bitmap = await createImageBitmap(new Blob([bytes], { type: 'image/png' }));
  Object.assign(canvas, { width: bitmap.width, height: bitmap.height });
  canvas.getContext('2d').drawImage(bitmap, 0, 0);
  fitCanvas(canvas);
  byId('picture-size').textContent = `${bitmap.width}\u00d7${bitmap.height}`;
}

function showHeat(profile) {
  const map = new HeatMap(profile);
  map.draw(byId('heat'));
  fitCanvas(byId('heat'));
  byId('heat-title').textContent = `Cycles of each ${profile.cell}`;
  const isEven = map.least === map.most;
  byId('heat-least').textContent = isEven ? `all ${formatNumber(map.least)}` : formatNumber(map.least);
  byId('heat-most').textContent = formatNumber(map.most);
  byId('heat-ramp').hidden = byId('heat-most').hidden = isEven;
  const stops = kHeatColours.map((colour) => `rgb(${colour.join(' ')})`);
  byId('heat-ramp').style.background = `linear-gradient(to right, ${stops.join(', ')})`;
  // The picture of a draw has the map's pixels, so pointing at either tells the cost.
  for (const canvas of profile.cell === 'pixel' ? [byId('heat'), byId('picture')] : [byId('heat')]) {
    const tell = ({ offsetX, offsetY }) => {
      byId('heat-cell').textContent = map.describe(offsetX / canvas.clientWidth, offsetY / canvas.clientHeight);
    };
    canvas.addEventListener('pointermove', tell);
    canvas.addEventListener('pointerdown', tell);
    canvas.addEventListener('pointerleave', () => byId('heat-cell').replaceChildren());
  }
}

function showFrame(profile) {
  byId('frames').append(byId('costliest-section'));
  byId('picture-section').hidden = !profile.picture;
  if (profile.picture) drawPicture(byId('picture'), profile.picture);
  const hasHeat = profile.heat.length > 0;
  byId('heat-section').hidden = !hasHeat;
  if (hasHeat) showHeat(profile);
  for (const toggle of document.querySelectorAll('.enlarge')) {
    toggle.addEventListener('click', () => {
      const isLarge = byId('frames').classList.toggle('large');
      for (const each of document.querySelectorAll('.enlarge')) each.textContent = isLarge ? 'Shrink' : 'Enlarge';
    });
  }
}
