import { hasStatus, user } from '../api/client';
import { getHealth } from '../api/cluster';
import { logOut } from '../api/security';
import { t } from '../i18n';
import { useLoad } from '../lib/load';
import { href, route } from '../lib/router';
import { Button } from '../ui/Button';
import { Icon } from '../ui/Icon';
import { HealthMark } from '../ui/layout';
import { Brand, Preferences } from './Brand';
import { views, type View } from './views';

function Pulse() {
  const { data, error } = useLoad(getHealth, null, 3000);
  if (hasStatus(error, 403)) return null;
  return (
    <div class="row pulse">
      {error ? (
        <span class="health bad" title={error.message}>
          {t('No answer')}
        </span>
      ) : (
        data && (
          <>
            <HealthMark status={data.status} />
            <span class="muted clip">{data.cluster_name}</span>
          </>
        )
      )}
    </div>
  );
}

/** The address at which each view that resumes was left. */
const left = new Map<View, string>();

export function Sidebar({ current }: { current?: View }) {
  if (current?.resumes) left.set(current, href(current.path, Object.fromEntries(route.value.params)));
  return (
    <aside class="sidebar">
      <Brand />
      <nav>
        {views.map((view) => (
          <a
            key={view.path}
            href={(view !== current && left.get(view)) || `#/${view.path}`}
            title={t(view.name)}
            aria-current={view === current ? 'page' : undefined}
          >
            <Icon name={view.icon} />
            <span>{t(view.name)}</span>
          </a>
        ))}
      </nav>
      <Pulse />
      {user.value && (
        <div class="row account">
          <span class="grow clip">{user.value}</span>
          <Button icon="leave" label={t('Log out')} onClick={logOut} />
        </div>
      )}
      <Preferences />
    </aside>
  );
}
