// What both pages use. Text reaches the document only as text nodes, never as markup.
'use strict';

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId('data').textContent);

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children);
  return node;
}

function button(className, text, action) {
  const node = element('button', className, text);
  node.addEventListener('click', action);
  return node;
}

/** Gives the node the style sheet's colour of that name. */
function coloured(name, node) {
  node.style.setProperty('--colour', `var(--${name})`);
  return node;
}

function withShare(part, whole, node) {
  node.style.setProperty('--share', `${(100 * part) / Math.max(whole, 1)}%`);
  return node;
}

const numberFormat = new Intl.NumberFormat('en-US');
const formatNumber = (number) => numberFormat.format(number);
/** With three digits at most, as in 12.3M. */
const formatBrief = new Intl.NumberFormat('en-US', { notation: 'compact', maximumSignificantDigits: 3 }).format;
const counted = (number, noun) => `${formatNumber(number)} ${noun}${number === 1 ? '' : 's'}`;
const sumOf = (items, measure) => items.reduce((sum, item) => sum + measure(item), 0);
const maxOf = (items, measure) => items.reduce((most, item) => Math.max(most, measure(item)), 0);
/** The first of the items that measure most. */
const largest = (items, measure) => items.reduce((best, item) => (measure(item) > measure(best) ? item : best));

byId('name').textContent = data.name;
document.title = `${data.name} - Kiln`;
