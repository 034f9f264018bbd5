import type { ComponentType } from 'preact';
import type { Text } from '../i18n';
import type { IconName } from '../ui/Icon';

export interface View {
  path: string;
  name: Text;
  icon: IconName;
  /** Whether coming back to it finds it as it was left. */
  resumes?: boolean;
  load: () => Promise<ComponentType>;
}

/** The first is the home page. Each is loaded when it is first opened. */
export const views: View[] = [
  {
    path: 'cluster',
    name: 'Cluster',
    icon: 'cluster',
    load: async () => (await import('../views/cluster/Cluster')).Cluster,
  },
  {
    path: 'discover',
    name: 'Discover',
    icon: 'search',
    resumes: true,
    load: async () => (await import('../views/discover/Discover')).Discover,
  },
  {
    path: 'dashboards',
    name: 'Dashboards',
    icon: 'chart',
    load: async () => (await import('../views/dashboards/Dashboards')).Dashboards,
  },
  {
    path: 'dev',
    name: 'Dev tools',
    icon: 'terminal',
    load: async () => (await import('../views/dev/DevTools')).DevTools,
  },
  {
    path: 'indices',
    name: 'Indices',
    icon: 'database',
    load: async () => (await import('../views/indices/Indices')).Indices,
  },
  {
    path: 'analysis',
    name: 'Analysis',
    icon: 'text',
    load: async () => (await import('../views/analysis/Analysis')).Analysis,
  },
  {
    path: 'traffic',
    name: 'Traffic',
    icon: 'pulse',
    load: async () => (await import('../views/traffic/Traffic')).Traffic,
  },
  { path: 'access', name: 'Access', icon: 'key', load: async () => (await import('../views/access/Access')).Access },
];
