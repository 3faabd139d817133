// Tasks for the gateway. Each ends by checking its effect.
import assert from 'node:assert/strict';

import { pixel } from '../../tests/e2e/hosting/support/export.js';
import { sitePhp } from '../../tests/e2e/hosting/support/site-php.js';

const page = async (site, path) => (await site.fetch(path)).text();
const titled = (rows, title) => rows.find((row) => (row.title.rendered ?? row.title) === title);
const meta = (site, id, key) => sitePhp(site, `return get_post_meta(${id}, '${key}', true);`);

export const siteTasks = {
  async 'Redesign the colours'(talk, { pottery }) {
    await talk.search('colours');
    const { palette } = await talk.ability('platen-get-design');
    await talk.schema('blu-update-global-styles');
    const colors = { base: '#fbf6ee', contrast: '#3b2a20', 'accent-1': '#b5542c' };
    const theme = palette
      .filter(({ slug }) => colors[slug])
      .map((preset) => ({ ...preset, color: colors[preset.slug] }));
    await talk.ability('blu-update-global-styles', { settings: { color: { palette: { theme } } } });
    assert.match(await page(pottery, '/'), /--wp--preset--color--accent-1: #b5542c/);
  },

  async 'Fix a typo in three posts'(talk, { pottery }) {
    await talk.search('find posts');
    await talk.schema('platen-edit-content');
    for (const { id } of await talk.ability('blu-posts-search', { search: 'recieve' })) {
      await talk.ability('platen-edit-content', { id, edits: [{ find: 'recieve', replace: 'receive' }] });
    }
    assert.equal(await sitePhp(pottery, `return count(get_posts(['s' => 'receive']));`), 3);
  },

  async 'Change the opening hours on a page'(talk, { pottery }) {
    await talk.search('search pages');
    const { id } = titled(await talk.ability('blu-pages-search', { search: 'About' }), 'About');
    await talk.ability('blu-get-page', { id });
    await talk.schema('platen-edit-content');
    await talk.ability('platen-edit-content', { id, edits: [{ find: 'close at 5', replace: 'close at 6' }] });
    assert.match(await page(pottery, '/about/'), /close at 6/);
  },

  async 'Schedule a post in a category'(talk, { pottery }) {
    await talk.search('schedule post');
    const post = { title: 'Open day', content: 'Come and see the kiln.', status: 'future', date: '2090-05-01 09:00' };
    const { id } = await talk.ability('blu-add-post', { ...post, categories: ['News'] });
    assert.deepEqual(await sitePhp(pottery, `return [get_post_status(${id}), get_the_category(${id})[0]->name];`), [
      'future',
      'News',
    ]);
  },

  async 'Give a post a new featured image'(talk, { pottery }) {
    await talk.search('upload featured image post');
    await talk.schema('blu-upload-media');
    const { id } = await talk.ability('blu-upload-media', {
      file: pixel,
      filename: 'glaze.png',
      alt_text: 'A glaze',
    });
    await talk.search('update post');
    await talk.ability('blu-update-post', { id: 1, featured_media: id });
    assert.equal(await meta(pottery, 1, '_thumbnail_id'), String(id));
  },

  async 'Add missing alt text'(talk, { pottery }) {
    await talk.search('media');
    const { id } = titled(await talk.ability('blu-list-media'), 'kiln');
    await talk.ability('blu-update-media', { id, alt_text: 'The kiln' });
    assert.equal(await meta(pottery, id, '_wp_attachment_image_alt'), 'The kiln');
  },

  async 'Moderate three comments'(talk, { pottery }) {
    await talk.search('comments');
    await talk.schema('blu-run-api-function');
    const data = { status: 'hold', _fields: 'id,content' };
    for (const { id, content } of await talk.ability('blu-run-api-function', {
      method: 'GET',
      route: '/wp/v2/comments',
      data,
    })) {
      const status = /glaze/.test(content.rendered) ? 'approved' : 'spam';
      await talk.ability('blu-run-api-function', {
        method: 'POST',
        route: `/wp/v2/comments/${id}`,
        data: { status, _fields: 'id' },
      });
    }
    assert.equal(await sitePhp(pottery, `return count(get_comments(['status' => 'spam']));`), 2);
  },

  async 'Add a link to the menu'(talk, { pottery }) {
    await talk.search('menu');
    const { results } = await talk.ability('blu-cpt-search', { post_type: 'wp_navigation' });
    await talk.schema('platen-edit-content');
    const markup = '<!-- wp:navigation-link {"label":"Reach us","url":"/contact/"} /-->';
    await talk.ability('platen-edit-content', { id: results[0].id, edits: [{ op: 'insert', markup }] });
    assert.match(await page(pottery, '/'), /Reach us/);
  },

  async 'Reword the footer'(talk, { pottery }) {
    await talk.search('footer');
    const { id } = titled(
      (await talk.ability('blu-cpt-search', { post_type: 'wp_template_part', search: 'footer' })).results,
      'Footer',
    );
    await talk.schema('platen-edit-content');
    await talk.ability('platen-edit-content', {
      id,
      edits: [{ find: 'Twenty Twenty-Five', replace: 'Fired in the yard' }],
    });
    assert.match(await page(pottery, '/'), /Fired in the yard/);
  },

  async 'Change the tagline, and take that back'(talk, { pottery }) {
    await talk.search('tagline');
    await talk.ability('blu-update-general-settings', { description: 'Made by hand' });
    assert.match(await page(pottery, '/'), /Made by hand/);
    await talk.ability('platen-undo-change', { change_id: talk.lastChangeId });
    assert.doesNotMatch(await page(pottery, '/'), /Made by hand/);
  },

  async 'Remove a user and keep their posts'(talk, { pottery }) {
    await talk.search('user');
    const [{ id }] = await talk.ability('blu-users-search', { search: 'sam' });
    await talk.ability('blu-delete-user', { id, reassign: 1 });
    assert.deepEqual(await sitePhp(pottery, `return [get_userdata(${id}), (int) wp_count_posts()->publish];`), [
      false,
      25,
    ]);
  },

  async 'Put a category of three products on sale'(talk, { pottery }) {
    await talk.search('products sale price');
    const mugs = await talk.ability('blu-wc-products-search', { category: 'Mugs' });
    for (const { id, price } of mugs) await talk.ability('blu-wc-update-product', { id, sale_price: price * 0.8 });
    assert.deepEqual(
      await Promise.all(mugs.map(({ id }) => meta(pottery, id, '_sale_price'))).then((prices) =>
        prices.map(Number).sort((a, b) => a - b),
      ),
      [8, 16, 20],
    );
  },

  async 'Mark an order as completed'(talk) {
    await talk.search('orders');
    const [{ id }] = await talk.ability('blu-wc-orders-search', { search: 'Lind' });
    assert.equal((await talk.ability('woocommerce-orders-update', { id, status: 'completed' })).status, 'completed');
  },

  async "Report this month's sales"(talk) {
    await talk.search('sales report');
    const [{ total_sales }] = await talk.ability('blu-wc-reports-sales', { period: 'month' });
    assert.equal(Number(total_sales), 90);
  },
};
