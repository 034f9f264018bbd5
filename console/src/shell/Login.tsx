import { hasStatus } from '../api/client';
import { logIn } from '../api/security';
import { t } from '../i18n';
import { Button } from '../ui/Button';
import { Input, useSubmit } from '../ui/form';
import { Failure } from '../ui/states';
import { Brand, Preferences } from './Brand';

const focus = (form: HTMLFormElement | null) => form?.querySelector('input')?.focus();

export function Login() {
  const form = useSubmit((values) => logIn(values.text('username'), values.exact('password')));
  const wrong = hasStatus(form.error, 401);
  return (
    <main class="login">
      <form class="card stack" ref={focus} onSubmit={form.onSubmit}>
        <Brand />
        <h1>{t('Log in to the console')}</h1>
        <Input label={t('User name')} name="username" autocomplete="username" required />
        <Input label={t('Password')} name="password" type="password" autocomplete="current-password" required />
        <Failure error={wrong ? new Error(t('The user name or password is wrong.')) : form.error} />
        <Button submit look="primary" busy={form.busy}>
          {t('Log in')}
        </Button>
      </form>
      <Preferences />
    </main>
  );
}
