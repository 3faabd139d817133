// Seeded text, so that every run measures the same site.

// Few enough that each is in nearly every post, and so any search for two of them fills a page.
const vocabulary = `harbour tide morning boats return with their catch while market opens along quay visitors walk past
  old lighthouse where local families have worked for generations weather changes quickly this coast and every season
  brings new light over water small shops sell bread coffee maps from early until late`.split(/\s+/);

/** Numbers in [0, 1), from the Park-Miller generator. */
export function seededRandom(seed) {
  const modulus = 2 ** 31 - 1;
  let state = seed;
  return () => (state = (state * 48271) % modulus) / modulus;
}

export function words(random, count) {
  const text = Array.from({ length: count }, () => vocabulary[Math.floor(random() * vocabulary.length)]).join(' ');
  return text[0].toUpperCase() + text.slice(1);
}

/** A paragraph block of four sentences and 80 words. */
export function paragraph(random) {
  const sentences = Array.from({ length: 4 }, () => `${words(random, 20)}.`);
  return `<!-- wp:paragraph -->\n<p>${sentences.join(' ')}</p>\n<!-- /wp:paragraph -->`;
}

/** A post of 400 words. */
export function post(random) {
  return { title: words(random, 4), content: Array.from({ length: 5 }, () => paragraph(random)).join('\n\n') };
}

/** Block markup, with attributes and nesting, of at least `bytes` bytes. */
export function page(random, bytes) {
  let markup = '';
  while (markup.length < bytes) {
    markup += `<!-- wp:group {"layout":{"type":"constrained"}} -->
<div class="wp-block-group"><!-- wp:heading {"level":3} -->
<h3 class="wp-block-heading">${words(random, 4)}</h3>
<!-- /wp:heading -->

${paragraph(random)}

${paragraph(random)}</div>
<!-- /wp:group -->\n\n`;
  }
  return markup.trimEnd();
}

// WordPress takes a search of stop words alone for a phrase, which few posts hold.
const searchWords = vocabulary.filter((word) => !['for', 'from', 'this', 'where', 'with'].includes(word));

/** A search term that differs for each `n` up to about 1,800, because mcp-wordpress caches repeated ones. */
export function query(n) {
  const word = (index) => searchWords[Math.floor(index) % searchWords.length];
  return `${word(n)} ${word(n / searchWords.length)}`;
}
