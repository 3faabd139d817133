// A site reaches nothing of another site's, or of Platen's. As root, each site has a user of its own as well.
import { testCode } from './support/apart-in-code.js';
import { testFiles } from './support/apart-in-files.js';
import { startNeighbours } from './support/neighbours.js';

const neighbours = await startNeighbours({ user: false });
await testCode(neighbours);
testFiles(neighbours);
