import { signal } from '@preact/signals';
import { Fragment, type ComponentChildren, type VNode } from 'preact';
import { useId, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { t } from '../i18n';
import { Button } from './Button';
import { Input, useSubmit, type Values } from './form';
import { Failure } from './states';

const shown = signal<{ dialog: VNode; key: number } | undefined>(undefined);
let opened = 0;

/** Shows a dialog, in place of any other. */
export function open(dialog: VNode): void {
  shown.value = { dialog, key: ++opened };
}
export function close(): void {
  shown.value = undefined;
}
addEventListener('hashchange', close);

export const Dialogs = () => <Fragment key={shown.value?.key}>{shown.value?.dialog}</Fragment>;

interface Props {
  title: string;
  size?: 'wide' | 'drawer';
  children?: ComponentChildren;
}

export function Dialog({ title, size, children }: Props) {
  const element = useRef<HTMLDialogElement>(null);
  const id = useId();
  useLayoutEffect(() => {
    const dialog = element.current!;
    dialog.showModal();
    dialog.querySelector<HTMLElement>('form :is(input, select, textarea, [aria-pressed=true]):enabled')?.focus();
    return () => dialog.close(); // which gives the focus back
  }, []);
  return (
    <dialog
      ref={element}
      class={size}
      aria-labelledby={id}
      closedby={size === 'drawer' ? 'any' : undefined}
      onCancel={(event) => event.target === element.current && close()}
    >
      <header>
        <h2 id={id}>{title}</h2>
        <Button icon="close" label={t('Close')} onClick={close} />
      </header>
      <div class="stack">{children}</div>
    </dialog>
  );
}

interface FormProps extends Props {
  action: string;
  danger?: boolean;
  disabled?: boolean;
  onSubmit: (values: Values) => unknown;
}

/** A dialog that closes once its action has succeeded, and otherwise shows why it has not. */
export function FormDialog({ action, danger, disabled, onSubmit, children, ...rest }: FormProps) {
  const form = useSubmit(async (values) => {
    const self = shown.value;
    await onSubmit(values);
    if (shown.value === self) close();
  });
  return (
    <Dialog {...rest}>
      <form class="stack" onSubmit={form.onSubmit}>
        {children}
        <Failure error={form.error} />
        <footer>
          <Button onClick={close}>{t('Cancel')}</Button>
          <Button submit look={danger ? 'danger' : 'primary'} busy={form.busy} disabled={disabled}>
            {action}
          </Button>
        </footer>
      </form>
    </Dialog>
  );
}

interface Deletion {
  name: string;
  consequence: string;
  /** Whether the name must be typed. */ byName?: boolean;
  remove: () => Promise<unknown>;
  done: () => void;
}

function DeleteDialog({ name, consequence, byName, remove, done }: Deletion) {
  const [typed, setTyped] = useState('');
  return (
    <FormDialog
      title={t('Delete {name}?', { name })}
      action={t('Delete')}
      danger
      disabled={byName && typed !== name}
      onSubmit={() => remove().then(done)}
    >
      <p>{consequence}</p>
      {byName && (
        <Input
          label={t('Type its name to confirm')}
          value={typed}
          onInput={(event) => setTyped(event.currentTarget.value)}
        />
      )}
    </FormDialog>
  );
}

export function DeleteButton({ spelt, ...deletion }: Deletion & { spelt?: boolean }) {
  return (
    <Button
      icon="trash"
      label={spelt ? undefined : t('Delete {name}', { name: deletion.name })}
      onClick={() => open(<DeleteDialog {...deletion} />)}
    >
      {spelt && t('Delete')}
    </Button>
  );
}

export function askName(title: string, name: string, use: (name: string) => unknown): void {
  open(
    <FormDialog title={title} action={t('Save')} onSubmit={(values) => use(values.text('name'))}>
      <Input label={t('Name')} name="name" defaultValue={name} required pattern=".*\S.*" />
    </FormDialog>,
  );
}
