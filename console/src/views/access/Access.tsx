import { user } from '../../api/client';
import { changePassword, identify, logIn } from '../../api/security';
import { useLoad } from '../../lib/load';
import { t } from '../../i18n';
import { href, route } from '../../lib/router';
import { Button } from '../../ui/Button';
import { FormDialog, open } from '../../ui/dialog';
import { Input, type Values } from '../../ui/form';
import { Page, Tabs } from '../../ui/layout';
import { Empty, Loaded } from '../../ui/states';
import { toast } from '../../ui/toast';
import { Keys } from './Keys';
import { Roles } from './Roles';
import { Users } from './Users';

function PasswordDialog() {
  const change = async (values: Values) => {
    if (values.exact('password') !== values.exact('again')) throw new Error(t('The two passwords differ.'));
    await changePassword(values.exact('password'));
    await logIn(user.value, values.exact('password')); // the change has ended the session
    toast(t('Saved'));
  };
  return (
    <FormDialog title={t('Change my password')} action={t('Save')} onSubmit={change}>
      <Input label={t('New password')} name="password" type="password" autocomplete="new-password" required />
      <Input label={t('Once more')} name="again" type="password" autocomplete="new-password" required />
    </FormDialog>
  );
}

export function Access() {
  const identity = useLoad(identify);
  const tab = route.value.tab || 'users';
  return (
    <Page
      title={t('Access')}
      actions={
        user.value &&
        identity.data &&
        !identity.data.metadata?._reserved && (
          <Button icon="lock" onClick={() => open(<PasswordDialog />)}>
            {t('Change my password')}
          </Button>
        )
      }
    >
      <Loaded from={identity}>
        {() =>
          user.value ? (
            <>
              <Tabs
                tabs={{ users: 'Users', roles: 'Roles', keys: 'API keys' }}
                current={tab}
                link={(to) => href(`access/${to}`)}
              />
              {tab === 'roles' ? <Roles /> : tab === 'keys' ? <Keys /> : <Users />}
            </>
          ) : (
            <div class="card">
              <Empty
                icon="key"
                title={t('Login is off')}
                hint={t(
                  'Anyone who can reach this node can use it. Start the nodes with SINAN_ADMIN_PASSWORD set to turn on login, users and API keys.',
                )}
              />
            </div>
          )
        }
      </Loaded>
    </Page>
  );
}
