// The calls and tokens that twenty everyday tasks take. Each starts a new conversation.
import { Conversation } from './tasks/conversation.js';
import { hostingTasks } from './tasks/hosting.js';
import { setScene } from './tasks/scene.js';
import { siteTasks } from './tasks/site.js';

export async function tasks(stage) {
  const panel = await stage.panel();
  const sites = await setScene(panel);
  const gateway = await panel.platen.httpClient(`${panel.url}/sites/pottery/mcp`, { token: panel.token });
  const clients = { gateway, panel: await panel.mcp() };
  const figures = [];
  for (const [name, task] of Object.entries({ ...siteTasks, ...hostingTasks })) {
    const conversation = new Conversation(clients);
    await task(conversation, sites);
    const tokens = conversation.tokens.toLocaleString('en-US');
    figures.push({ name, measured: `${conversation.calls} calls, ${tokens} tokens` });
  }
  return figures;
}
