import type { Role } from '../../api/security';
import { t } from '../../i18n';
import { splitList } from '../../lib/lists';
import { Input, type Values } from '../../ui/form';

/** The inputs for what a role grants: on the cluster, for each of its sets of indices, and for one more. */
export function Grants({ role }: { role?: Role }) {
  const sets = [...(role?.indices ?? []), { names: [], privileges: ['read', 'view_index_metadata'] }];
  return (
    <>
      <Input
        label={t('Cluster privileges')}
        name="cluster"
        defaultValue={role?.cluster.join(', ')}
        hint={t('Such as monitor, manage or all.')}
      />
      {sets.map(({ names, privileges }, i) => (
        <div key={i} class="pair">
          <Input label={t('Indices')} name="names" defaultValue={names.join(', ')} placeholder="logs-*" />
          <Input label={t('Privileges on them')} name="privileges" defaultValue={privileges.join(', ')} />
        </div>
      ))}
    </>
  );
}

/** What the inputs grant, with all else that the `old` role says of each set of indices. */
export function readGrants(values: Values, old?: Role): Role {
  const indices = values
    .all('names')
    .map((names, i) => ({
      ...old?.indices[i],
      names: splitList(names),
      privileges: splitList(values.all('privileges')[i]!),
    }));
  return { cluster: splitList(values.text('cluster')), indices: indices.filter(({ names }) => names.length) };
}
