// Random writes, all undone, leave the site as it began. PLATEN_TEST_SEED and PLATEN_TEST_WRITES vary the run.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { assistant, blocks, connectedPlaten, paragraph, png, startHarbour, succeeded } from './fixtures/harbour.js';

const seed = Number(process.env.PLATEN_TEST_SEED ?? 1);
const writeCount = Number(process.env.PLATEN_TEST_WRITES ?? 50);

const { site, wp } = await startHarbour();
const { call, api, batch } = assistant(await (await connectedPlaten(site)).stdioClient());
const theme = await wp.theme();

// Chance

let state = seed;

/** Mulberry32: a whole number from 0 up to, but not including, `limit`. */
function below(limit) {
  state = (state + 0x6d2b79f5) | 0;
  let bits = Math.imul(state ^ (state >>> 15), 1 | state);
  bits ^= bits + Math.imul(bits ^ (bits >>> 7), 61 | bits);
  return Math.floor((((bits ^ (bits >>> 14)) >>> 0) / 2 ** 32) * limit);
}

const oneOf = (choices) => choices[below(choices.length)];
const someOf = (choices) => choices.filter(() => below(3) === 0);
const either = (...choices) => () => oneOf(choices);

let serial = 0;
const word = () => `${oneOf(['tide', 'buoy', 'keel', 'reef'])}${++serial}`;
const text = () => `${oneOf(['Salt & rope', '"North"', "Ann's", 'C:\\charts', 'Wave 🌊', 'Ærø', '50%'])} ${word()}`;
const markupText = () => text().replace('&', '&amp;');
// Saving a post whose tag has a backslash in its name makes WordPress create that tag a second time.
const tagName = () => text().replace('\\', '');
const textOrNone = () => (below(4) === 0 ? '' : text());
const colour = () => `#${below(2 ** 24).toString(16).padStart(6, '0')}`;
const date = () => `${oneOf([2019, 2022, 2099])}-0${1 + below(9)}-1${below(10)}T10:00:00`;
const content = () =>
  blocks(
    paragraph(markupText()),
    ...someOf(['<!-- wp:search {"label":"Nets \\u0026 pots"} /-->', '<p>Loose <a href="/?a=1&amp;b=2">HTML</a></p>']),
  );

// What can be written

/** The ids that exist, by collection. */
const live = {};
const idIn = (collection) => () => oneOf(live[collection]);
const idOrNone = (collection) => () => oneOf([0, ...live[collection]]);
const idsIn = (collection) => () => someOf(live[collection]);

const status = either('publish', 'publish', 'draft', 'private', 'pending');
const meta = () => Object.fromEntries(someOf(Object.entries({ berth: textOrNone(), crew: below(9), flags: [word()] })));
const postFields = {
  title: text,
  content,
  excerpt: textOrNone,
  status,
  slug: word,
  date,
  meta,
  author: idIn('users'),
  featured_media: idOrNone('media'),
};
const termFields = { name: text, description: textOrNone, slug: word, meta: () => ({ pennant: word() }) };
const templateFields = { title: text, content, description: text };

// `fields` may be written at any time, and `start` gives what a new item needs. Referents come before referrers.
const collections = {
  users: {
    ability: 'user',
    fields: {
      first_name: textOrNone,
      description: textOrNone,
      nickname: word,
      email: () => `${word()}@example.test`,
      roles: either(['author'], ['editor'], ['contributor', 'author']),
      meta: () => ({ rank: word() }),
    },
    start: () => ({ username: word(), email: `${word()}@example.test`, password: word(), roles: ['author'] }),
  },
  media: {
    ability: 'media',
    fields: {
      title: text,
      alt_text: textOrNone,
      caption: textOrNone,
      description: textOrNone,
      post: idOrNone('pages'),
    },
  },
  categories: {
    ability: 'category',
    fields: { ...termFields, parent: idOrNone('categories') },
    start: () => ({ name: text() }),
  },
  tags: { ability: 'tag', fields: { ...termFields, name: tagName }, start: () => ({ name: tagName() }) },
  fleets: { fields: { ...termFields, parent: idOrNone('fleets') }, start: () => ({ name: text() }) },
  pages: {
    ability: 'page',
    fields: { ...postFields, parent: idOrNone('pages'), menu_order: () => below(5) },
    start: () => ({ title: text(), content: content(), status: 'publish' }),
  },
  posts: {
    ability: 'post',
    fields: {
      ...postFields,
      categories: () => [oneOf(live.categories), ...someOf(live.categories)],
      tags: idsIn('tags'),
      fleets: idsIn('fleets'),
      sticky: either(true, false),
      comment_status: either('open', 'closed'),
    },
    start: () => ({ title: text(), content: content(), status: status() }),
  },
  boats: {
    fields: { ...postFields, fleets: idsIn('fleets') },
    start: () => ({ title: text(), content: content(), status: status() }),
  },
  // A post's comments cannot be brought back with it, so these are all on the first post, which is never deleted.
  comments: {
    fields: { content: markupText, author_name: word, status: either('approved', 'hold') },
    // Left to itself, WordPress reads the clock twice for a comment's two dates, and evens them out later.
    start: () => ({
      post: 1,
      date: '2020-05-01T10:00:00',
      content: markupText(),
      author_name: word(),
      author_email: 'ann@example.test',
    }),
  },
  menus: {
    fields: { name: text, description: textOrNone, locations: either([], ['pier']) },
    start: () => ({ name: text() }),
  },
  'menu-items': {
    fields: { title: text, url: () => `https://example.test/${word()}`, classes: () => [word()], attr_title: word },
    start: () => ({ title: text(), url: 'https://example.test/', menus: oneOf(live.menus), menu_order: ++serial }),
  },
  templates: { fields: templateFields, start: () => ({ slug: word(), title: text(), content: content() }) },
  'template-parts': {
    fields: { ...templateFields, area: either('header', 'footer') },
    start: () => ({ slug: word(), title: text(), content: content(), area: 'header' }),
  },
};
const settingFields = {
  title: text,
  description: textOrNone,
  posts_per_page: () => 1 + below(20),
  date_format: either('Y-m-d', 'j \\o\\f F Y'),
  use_smilies: either(true, false),
  site_icon: idOrNone('media'),
};
const trashable = ['posts', 'pages', 'boats', 'comments'];
const batchable = ['posts', 'pages', 'boats', 'categories', 'tags', 'fleets', 'menu-items'];

const valuesOf = (fields, names) => Object.fromEntries(names.map((name) => [name, fields[name]()]));
const someValuesOf = (fields) => valuesOf(fields, [oneOf(Object.keys(fields)), ...someOf(Object.keys(fields))]);

function forget(collection, id) {
  live[collection] = live[collection].filter((other) => other !== id);
}

/** A creation, update or deletion. A collection is never emptied, so there is always something to refer to. */
function randomRequest(collection) {
  const { fields, start } = collections[collection];
  const id = oneOf(live[collection]);
  const path = `/wp/v2/${collection}/${id}`;
  const action = live[collection].length < 2 ? 'add' : oneOf(['add', 'update', 'update', 'delete']);
  if (action === 'update') return { action, collection, id, method: 'POST', path, body: someValuesOf(fields) };
  if (action === 'add') {
    const body = { ...start?.(), ...someValuesOf(fields) };
    return { action, collection, method: 'POST', path: `/wp/v2/${collection}`, body };
  }
  forget(collection, id);
  const body = { force: !trashable.includes(collection) || below(2) === 0 };
  if (collection === 'users') body.reassign = oneOf(live.users);
  return { action, collection, id, method: 'DELETE', path, body };
}

function remember({ action, collection }, item) {
  if (action === 'add' && item?.id) live[collection].push(item.id);
}

async function writeOneItem() {
  const request = randomRequest(oneOf(Object.keys(collections)));
  const { action, collection, id, method, path, body } = request;
  const { ability } = collections[collection];
  let answer;
  if (collection === 'media' && action === 'add') {
    answer = await call('blu-upload-media', { ...body, file: png(++serial).toString('base64'), filename: word() });
  } else if (ability && below(2) === 0) {
    answer = await call(`blu-${action}-${ability}`, { id, ...body, force: undefined });
  } else {
    answer = await api(method, path, body);
  }
  remember(request, answer.message);
  return [request, answer];
}

async function writeBatch() {
  const requests = Array.from({ length: 2 + below(3) }, () => randomRequest(oneOf(batchable)));
  const answer = await batch(requests.map(({ method, path, body }) => ({ method, path, body })));
  requests.forEach((request, index) => remember(request, answer.message.responses?.[index].body));
  return [requests, answer];
}

const writeWith = (name, parameters) => async () => {
  const input = parameters();
  return [{ name, input }, await call(name, input)];
};

const writers = [
  ...Array(12).fill(writeOneItem),
  writeBatch,
  writeBatch,
  writeWith('blu-update-general-settings', () => someValuesOf(settingFields)),
  writeWith('blu-update-global-styles', () =>
    oneOf([
      { styles: { color: { [oneOf(['text', 'background'])]: colour() } } },
      { settings: { color: { palette: { theme: [{ slug: word(), name: 'Sea', color: colour() }] } } } },
    ]),
  ),
  writeWith('platen-edit-content', () => ({
    id: oneOf([...live.posts, ...live.pages, ...live.boats, ...live.templates, `${theme.stylesheet}//404`]),
    edits: [{ op: 'insert', markup: paragraph(word()) }],
  })),
];

async function furnish() {
  for (const name of Object.keys(collections)) live[name] = [];
  for (const [name, { fields, start }] of Object.entries(collections)) {
    for (let count = 0; count < 3; ++count) {
      const values = valuesOf(fields, Object.keys(fields));
      const created = start
        ? await wp.post(name, { ...start(), ...values })
        : await wp.upload(`${word()}.png`, png(++serial), values);
      live[name].push(created.id);
    }
  }
  await wp.post(`menus/${live.menus[0]}`, { locations: ['quay'] });
  await wp.post('settings', { show_on_front: 'page', page_on_front: live.pages[0], site_icon: live.media[0] });
}

// What is compared

const listQueries = {
  posts: 'status=any,trash',
  pages: 'status=any,trash',
  boats: 'status=any,trash',
  comments: 'status=any',
  'menu-items': 'status=any',
};

/** Every item of the site, whole, by collection. */
async function snapshot() {
  const items = { settings: [await wp.get('settings')], styles: [await wp.get(theme.styles)] };
  for (const name of Object.keys(collections)) {
    items[name] = await wp.get(`${name}?per_page=100&${listQueries[name] ?? ''}`);
  }
  for (const media of items.media) media.bytes = (await wp.bytesOf(media)).toString('hex');
  return items;
}

const idFields = {
  user: ['author'],
  term: ['categories', 'tags', 'fleets', 'menus'],
  post: ['featured_media', 'post', 'object_id', 'page_on_front', 'site_icon'],
};
const families = { user: 'user', comment: 'comment', term: 'term', menu: 'term', users: 'user', comments: 'comment' };
const familyOf = (name) => families[name] ?? (idFields.term.includes(name) ? 'term' : 'post');

// These follow from an item's id, or from when it was stored.
const incidental = ['_links', 'guid', 'link', 'permalink_template', 'class_list', 'wp_id', 'registered_date'];

/** A snapshot by the first ids of its items, without what an undo is allowed to change. */
function comparable(items, restored) {
  const firstId = (family, id) => {
    const move = restored.find(({ kind, new_id }) => familyOf(kind) === family && new_id === id);
    return move ? firstId(family, move.old_id) : id;
  };
  const result = {};
  for (const [collection, list] of Object.entries(items)) {
    for (const whole of list) {
      const item = { ...whole };
      for (const field of [...incidental, 'modified', 'modified_gmt']) delete item[field];
      if (['draft', 'pending'].includes(item.status)) Object.assign(item, { date: null, date_gmt: null });
      // A template has the date on which it was last customised.
      if (collection.startsWith('template')) delete item.date;
      for (const [field, value] of Object.entries(item)) {
        const own = field === 'id' || field === 'parent';
        const family = own ? familyOf(collection) : Object.keys(idFields).find((key) => idFields[key].includes(field));
        if (value?.raw !== undefined) item[field] = value.raw;
        else if (family && Array.isArray(value)) item[field] = value.map((id) => firstId(family, id)).sort();
        else if (family) item[field] = firstId(family, value);
      }
      result[`${collection} ${item.id ?? ''}`] = item;
    }
  }
  return result;
}

/** One line for each item that is gone or new, and for each field that differs. */
function differences(before, after) {
  return Object.keys({ ...before, ...after }).flatMap((name) => {
    if (!after[name]) return [`${name} is gone: ${JSON.stringify(before[name])}`];
    if (!before[name]) return [`${name} is new: ${JSON.stringify(after[name])}`];
    return Object.keys({ ...before[name], ...after[name] })
      .map((field) => [field, JSON.stringify(before[name][field]), JSON.stringify(after[name][field])])
      .filter(([, was, is]) => was !== is)
      .map(([field, was, is]) => `${name}: ${field} was ${was} and is ${is}`);
  });
}

test(`undoing ${writeCount} random writes leaves every field as it began (seed ${seed})`, async () => {
  await furnish();
  const before = comparable(await snapshot(), []);

  const log = [];
  const changes = [];
  for (let count = 0; count < writeCount; ++count) {
    const [request, answer] = await oneOf(writers)();
    log.push(`${answer.change_id ?? '-'} ${answer.statusCode} ${JSON.stringify(request)}`);
    assert.ok(answer.statusCode < 500, `${JSON.stringify(answer)}\n${log.at(-1)}`);
    if (answer.change_id) changes.push(answer.change_id);
  }
  // WordPress refuses a few, such as a term that would be its own parent.
  assert.ok(changes.length > writeCount * 0.75, log.join('\n'));
  assert.notDeepEqual(differences(before, comparable(await snapshot(), [])), []);

  const restored = [];
  try {
    // Runs of any length, from one change to many, must give the same result.
    while (changes.length > 0) {
      const run = changes.splice(-1 - below(oneOf([1, 30])));
      restored.push(...(succeeded(await call('platen-undo-change', { change_id: run })).message.restored ?? []));
    }
    assert.deepEqual(differences(before, comparable(await snapshot(), restored)), []);
  } catch (error) {
    throw new Error(`${error.message}\nThe writes:\n${log.join('\n')}`, { cause: error });
  }
});
