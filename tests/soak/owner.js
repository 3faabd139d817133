// Someone who works on one site, and remembers all that Platen acknowledged.
import assert from 'node:assert/strict';

import { succeed } from '../e2e/support/process.js';

/** What a value may be: the last that was acknowledged, or any whose write failed and so may have arrived. */
class Register {
  #acknowledged;
  #doubtful = new Set();

  constructor(value) {
    this.#acknowledged = value;
  }

  get possible() {
    return [this.#acknowledged, ...this.#doubtful];
  }

  /** Gives what `write` gives. */
  async set(value, write) {
    this.#doubtful.add(value);
    const answer = await write();
    this.#doubtful.delete(value);
    this.#acknowledged = value;
    return answer;
  }

  /** Sets it and takes that back. */
  async setAndUndo(value, write, undo) {
    this.#doubtful.add(value);
    const answer = await undo(await write());
    this.#doubtful.delete(value);
    return answer;
  }
}

const file = 'wp-content/note.txt';

export class Owner {
  site;

  #panel;
  #tally;
  #gateway;
  #valueCount = 0;
  #title = new Register('Hello world!');
  #note = new Register('first');
  #posts = new Map();
  #changeIds = [];
  #backups = [];

  static async of(panel, slug, tally) {
    const owner = new Owner();
    owner.site = await panel.createSite({ slug });
    owner.#panel = panel;
    owner.#tally = tally;
    owner.#gateway = await panel.platen.httpClient(`${panel.url}/sites/${slug}/mcp`, { token: panel.token });
    await owner.site.write(file, 'first');
    return owner;
  }

  /** Each with how often it is done. */
  #deeds = {
    'a visit': [20, async () => assert.equal((await this.site.fetch('/?s=value')).status, 200, 'No page.')],
    'a search': [20, () => this.#ability('blu-posts-search', { search: 'value' })],
    'a list of sites': [10, () => this.#panel.ok('GET', '/api/sites')],
    'a new post': [
      15,
      async (title) =>
        this.#posts.set((await this.#ability('blu-add-post', { title, content: title })).message.id, title),
    ],
    'a changed title': [15, (title) => this.#title.set(title, () => this.#retitle(title))],
    'a changed title, undone': [
      5,
      (title) =>
        this.#title.setAndUndo(
          title,
          () => this.#retitle(title),
          ({ change_id }) => this.#ability('platen-undo-change', { change_id }),
        ),
    ],
    'a saved file': [10, (text) => this.#note.set(text, () => this.#save(text))],
    'a saved file, undone': [
      4,
      (text) =>
        this.#note.setAndUndo(
          text,
          () => this.#save(text),
          ({ changeId }) => this.#panel.ok('POST', `/api/changes/${changeId}/undo`),
        ),
    ],
    'a command': [1, () => this.site.wp('option', 'get', 'home')],
    'a backup': [0.7, () => this.#backUp()],
  };

  async doSomething(random) {
    const deeds = Object.entries(this.#deeds);
    let left = random() * deeds.reduce((sum, [, [weight]]) => sum + weight, 0);
    const [name, [, deed]] = deeds.find(([, [weight]]) => (left -= weight) <= 0) ?? deeds[0];
    await this.#tally.attempt(name, () => deed(`value-${++this.#valueCount}-`));
  }

  /** A sentence for each thing that was acknowledged and is not there. */
  async findLosses() {
    const losses = [];
    const expect = (what, found, possible) =>
      possible.includes(found) || losses.push(`${this.site.slug}: ${what} is ${found}, not ${possible}.`);
    const rows = JSON.parse(await this.site.wp('post', 'list', '--fields=ID,post_title', '--format=json'));
    const titles = new Map(rows.map(({ ID, post_title }) => [ID, post_title]));
    for (const [id, title] of this.#posts) expect(`the title of post ${id}`, titles.get(id), [title]);
    expect('the number of posts that were made twice', rows.length - new Set(titles.values()).size, [0]);
    expect('the title of post 1', titles.get(1), this.#title.possible);
    expect(file, await this.site.read(file), this.#note.possible);
    for (const id of this.#changeIds)
      expect(`the answer for change ${id}`, (await this.#panel.api('GET', `/api/changes/${id}`)).status, [200]);
    for (const { id, notes, posts } of this.#backups) {
      const { note, dump } = await this.#readBackup(id).catch(({ message }) => ({ note: message, dump: '' }));
      expect(`${file} in backup ${id}`, note, notes);
      expect(`the number of posts that backup ${id} lacks`, posts.filter((title) => !dump.includes(title)).length, [0]);
    }
    return losses;
  }

  async #ability(name, parameters) {
    const answer = await this.#gateway.ability(name, parameters);
    assert.equal(answer.status, 'success', JSON.stringify(answer));
    if (answer.change_id) this.#changeIds.push(answer.change_id);
    return answer;
  }

  #retitle(title) {
    return this.#ability('blu-update-post', { id: 1, title });
  }

  async #save(text) {
    const answer = await this.site.write(file, text);
    this.#changeIds.push(answer.changeId);
    return answer;
  }

  async #backUp() {
    const { result } = await this.#panel.job('POST', `${this.site.path}/backups`);
    this.#backups.push({ id: result.backupId, notes: this.#note.possible, posts: [...this.#posts.values()] });
  }

  async #readBackup(id) {
    const { status, bytes: input } = await this.#panel.api('GET', `/api/backups/${id}/download`);
    assert.equal(status, 200, `unreadable (${input.subarray(0, 300)})`);
    const shell = (line) => succeed('bash', ['-o', 'pipefail', '-c', line], { input });
    return {
      note: await shell(`tar -xO files.tar.gz | tar -xzO --wildcards '*${file}'`),
      dump: await shell('tar -xO db.sql.gz | gunzip'),
    };
  }
}
