import { call, get, ifMissing, path, type Cause } from './client';

export interface Rebuild {
  state: 'running' | 'done' | 'failed' | 'cancelled';
  total: number;
  copied: number;
  start_time_in_millis: number;
  error?: Cause;
}

export const getRebuild = (index: string, signal: AbortSignal) =>
  get<Rebuild>(path`${index}/_rebuild`, signal).catch(ifMissing(undefined));
export const startRebuild = (index: string, change: object) => call('POST', path`${index}/_rebuild`, change);
export const cancelRebuild = (index: string) => call('DELETE', path`${index}/_rebuild`);
