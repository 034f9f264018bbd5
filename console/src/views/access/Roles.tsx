import { deleteRole, listRoles, putRole, type Role } from '../../api/security';
import { t } from '../../i18n';
import { useLoad } from '../../lib/load';
import { Button } from '../../ui/Button';
import { DeleteButton, FormDialog, open } from '../../ui/dialog';
import { Input, type Values } from '../../ui/form';
import { Badge, Card } from '../../ui/layout';
import { Loaded } from '../../ui/states';
import { Table } from '../../ui/Table';
import { Grants, readGrants } from './Grants';

export function Roles() {
  const load = useLoad(listRoles);
  const edit = (name?: string, old?: Role) => {
    const save = async (values: Values) => {
      if (load.data?.some(([other]) => other === values.text('name'))) throw new Error(t('That name is taken.'));
      await putRole(name ?? values.text('name'), {
        ...readGrants(values, old),
        metadata: old?.metadata,
        description: old?.description,
      });
      load.reload();
    };
    open(
      <FormDialog title={name ?? t('Add a role')} action={t('Save')} onSubmit={save}>
        {!name && <Input label={t('Name')} name="name" required />}
        <Grants role={old} />
      </FormDialog>,
    );
  };
  return (
    <Card
      flush
      title={t('Roles')}
      actions={
        <Button icon="plus" onClick={() => edit()}>
          {t('Add a role')}
        </Button>
      }
    >
      <Loaded from={load}>
        {(roles) => (
          <Table
            rows={roles}
            columns={[
              { title: t('Name'), order: ([name]) => name, cell: ([name]) => <b>{name}</b> },
              { title: t('Cluster privileges'), cell: ([, role]) => role.cluster.join(', ') || '–' },
              {
                title: t('Indices'),
                cell: ([, role]) =>
                  role.indices.map(({ names, privileges }, i) => (
                    <div key={i} class="row wrap">
                      {names.map((name) => (
                        <Badge key={name}>{name}</Badge>
                      ))}
                      {privileges.join(', ')}
                    </div>
                  )),
              },
              {
                title: '',
                end: true,
                cell: ([name, role]) =>
                  role.metadata?._reserved ? (
                    <span class="muted">{t('Built in')}</span>
                  ) : (
                    <>
                      <Button icon="edit" label={t('Edit {name}', { name })} onClick={() => edit(name, role)} />
                      <DeleteButton
                        byName
                        name={name}
                        consequence={t('Its users lose what it grants.')}
                        remove={() => deleteRole(name)}
                        done={load.reload}
                      />
                    </>
                  ),
              },
            ]}
          />
        )}
      </Loaded>
    </Card>
  );
}
