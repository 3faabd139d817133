// Families of processes, from /proc. A process that ends meanwhile counts as nothing.
import { readdirSync, readFileSync } from 'node:fs';

function unlessGone(read, otherwise) {
  try {
    return read();
  } catch (error) {
    if (['ENOENT', 'ESRCH'].includes(error.code)) return otherwise;
    throw error;
  }
}

const procFile = (pid, name) => unlessGone(() => readFileSync(`/proc/${pid}/${name}`, 'utf8'), '');

function megabytes(pids, file, field) {
  const pattern = new RegExp(`^${field}:\\s+(\\d+) kB`, 'm');
  return pids.reduce((sum, pid) => sum + ((pattern.exec(procFile(pid, file))?.[1] ?? 0) * 1024) / 1e6, 0);
}

export function parentOf(pid) {
  return Number(/^PPid:\s+(\d+)/m.exec(procFile(pid, 'status'))[1]);
}

/** A process and its descendants. */
export function familyOf(pid) {
  const threads = unlessGone(() => readdirSync(`/proc/${pid}/task`), []);
  const children = threads.flatMap((thread) => procFile(pid, `task/${thread}/children`).match(/\d+/g) ?? []);
  return [pid, ...children.map(Number).flatMap(familyOf)];
}

/** The PSS of processes in MB, in which a page that several share is divided among them, less shared memory. */
export function proportionalMemory(pids) {
  return megabytes(pids, 'smaps_rollup', 'Pss') - megabytes(pids, 'smaps_rollup', 'Pss_Shmem');
}

/** All the machine's shared memory in MB. PSS misses what no living process has touched, such as an idle OPcache. */
export const sharedMemory = () => megabytes(['.'], 'meminfo', 'Shmem');

/** The sum of the peak resident memory of processes, in MB. */
export const peakMemory = (pids) => megabytes(pids, 'status', 'VmHWM');

/** The processor time that a process has used, in clock ticks. */
export function processorTicks(pid) {
  const fields = procFile(pid, 'stat').split(') ').at(-1).split(' ');
  return Number(fields[11]) + Number(fields[12]);
}
