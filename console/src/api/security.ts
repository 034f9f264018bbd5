import { call, get, loginNeeded, path, user } from './client';

interface Identity extends Reserved {
  username: string;
  authentication_type: string;
}

export async function identify(): Promise<Identity> {
  const identity = await get<Identity>('_security/_authenticate');
  user.value = identity.authentication_type === 'anonymous' ? '' : identity.username;
  return identity;
}

export async function logIn(username: string, password: string): Promise<void> {
  const identity = await call<Identity>('POST', '_security/session', { username, password });
  if (user.value && user.value !== identity.username) return location.reload(); // which drops what the other has seen
  user.value = identity.username;
  loginNeeded.value = false;
}

export async function logOut(): Promise<void> {
  await call('DELETE', '_security/session');
  location.reload(); // which drops all that this user has seen
}

interface Reserved {
  metadata?: { _reserved?: boolean };
}
export interface User extends Reserved {
  username: string;
  roles: string[];
  full_name?: string | null;
  email?: string | null;
  enabled: boolean;
}
export interface Role extends Reserved {
  description?: string;
  cluster: string[];
  indices: { names: string[]; privileges: string[]; allow_restricted_indices?: boolean }[];
}
export interface ApiKey {
  id: string;
  name: string;
  username: string;
  creation: number;
  expiration?: number;
  invalidated: boolean;
}

export const listUsers = async () => Object.values(await get<Record<string, User>>('_security/user'));
export const putUser = ({ username, ...rest }: User & { password?: string }) =>
  call('PUT', path`_security/user/${username}`, rest);
export const changePassword = (password: string) => call('POST', '_security/user/_password', { password });
export const deleteUser = (name: string) => call('DELETE', path`_security/user/${name}`);

export const listRoles = async () => Object.entries(await get<Record<string, Role>>('_security/role'));
export const putRole = (name: string, role: Role) => call('PUT', path`_security/role/${name}`, role);
export const deleteRole = (name: string) => call('DELETE', path`_security/role/${name}`);

export const listKeys = async () =>
  (await get<{ api_keys: ApiKey[] }>('_security/api_key')).api_keys.filter((key) => !key.invalidated);
export const createKey = (name: string, expiration: string, limit?: Role) =>
  call<{ encoded: string }>('POST', '_security/api_key', {
    name,
    expiration: expiration || undefined,
    role_descriptors: limit && { limit },
  });
export const invalidateKey = (id: string) => call('DELETE', '_security/api_key', { ids: [id] });
