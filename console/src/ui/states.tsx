// What a view shows while it has nothing, waits or has failed.
import type { ComponentChildren } from 'preact';
import { ApiError, hasStatus } from '../api/client';
import { t } from '../i18n';
import type { Load } from '../lib/load';
import { Button } from './Button';
import { Icon, type IconName } from './Icon';

export function Empty({
  icon,
  title,
  hint,
  children,
}: {
  icon: IconName;
  title: string;
  hint?: string;
  children?: ComponentChildren;
}) {
  return (
    <div class="empty">
      <span class="empty-icon">
        <Icon name={icon} />
      </span>
      <h3>{title}</h3>
      {hint && <p>{hint}</p>}
      {children && <div class="row">{children}</div>}
    </div>
  );
}

export const Loading = () => (
  <div class="loading" role="status" aria-label={t('Loading')}>
    <span class="spinner" />
  </div>
);

export function Failure({ error, retry }: { error?: Error; retry?: () => void }) {
  const refused = error instanceof ApiError && error.status >= 400 && error.status < 429; // and would be again
  return error ? (
    <div class="notice bad" role="alert">
      <Icon name="alert" />
      <span class="grow">{error.message}</span>
      {retry && !refused && <Button onClick={retry}>{t('Try again')}</Button>}
    </div>
  ) : null;
}

/** What stands in the place of something that the user may not see. */
function Forbidden({ message }: { message: string }) {
  const privilege = /privileges? \[([^\]]+)\]/.exec(message)?.[1];
  const indices = /on indices \[([^\]]+)\]/.exec(message)?.[1];
  const hint = !privilege
    ? message
    : indices
      ? t('Ask an administrator for the privilege {privilege} on {indices}.', { privilege, indices })
      : t('Ask an administrator for the privilege {privilege}.', { privilege });
  return <Empty icon="lock" title={t('No access')} hint={hint} />;
}

/** Shows a load's data once there is any. After a failure the old data stays only if it is `live`, where it is still of use. */
export function Loaded<T>({
  from,
  live,
  missing,
  children,
}: {
  from: Load<T>;
  live?: boolean;
  /** What to show if there is no such thing. */
  missing?: ComponentChildren;
  children: (data: NonNullable<T>) => ComponentChildren;
}) {
  if (hasStatus(from.error, 403)) return <Forbidden message={from.error.message} />;
  if (missing && hasStatus(from.error, 404)) return <>{missing}</>;
  return (
    <>
      <Failure error={from.error} retry={from.reload} />
      {from.data === undefined || from.data === null
        ? !from.error && <Loading />
        : (live || !from.error) && children(from.data)}
    </>
  );
}
