import type { ComponentChildren } from 'preact';
import { t, type Text } from '../i18n';

interface Titled {
  title?: ComponentChildren;
  actions?: ComponentChildren;
  children?: ComponentChildren;
}

/** A view, kept to a readable width unless it is `wide`. One that should `fill` the window scrolls its own parts. */
export function Page({ title, actions, wide, fill, children }: Titled & { wide?: boolean; fill?: boolean }) {
  return (
    <div class={fill ? 'page fill' : wide ? 'page' : 'page measured'}>
      <header>
        <h1>{title}</h1>
        <div class="row">{actions}</div>
      </header>
      {children}
    </div>
  );
}

export function Card({
  title,
  actions,
  flush,
  class: extra = '',
  children,
}: Titled & { flush?: boolean; class?: string }) {
  return (
    <section class={`card ${extra}`}>
      {(title || actions) && (
        <header>
          <h2>{title}</h2>
          <div class="row">{actions}</div>
        </header>
      )}
      <div class={flush ? 'card-body flush' : 'card-body'}>{children}</div>
    </section>
  );
}

export function Stat({ label, note, children }: { label: string; note?: string; children: ComponentChildren }) {
  return (
    <div class="card stat">
      <span class="muted">{label}</span>
      <strong>{children}</strong>
      {note && <small class="muted">{note}</small>}
    </div>
  );
}

export function Tabs({
  tabs,
  current,
  link,
}: {
  tabs: Record<string, Text>;
  current: string;
  link: (tab: string) => string;
}) {
  return (
    <nav class="tabs">
      {Object.entries(tabs).map(([tab, name]) => (
        <a key={tab} href={link(tab)} aria-current={tab === current ? 'page' : undefined}>
          {t(name)}
        </a>
      ))}
    </nav>
  );
}

export type Tone = 'good' | 'warn' | 'bad' | 'accent' | 'neutral';
export const Badge = ({ tone = 'neutral', children }: { tone?: Tone; children: ComponentChildren }) => (
  <span class={`badge ${tone}`}>{children}</span>
);

export function Meter({ share, tone = 'accent', label }: { share: number; tone?: Tone; label: string }) {
  return (
    <span class={`meter ${tone}`} role="meter" aria-label={label} aria-valuenow={Math.round(share * 100)}>
      <span style={{ width: `${Math.min(1, share) * 100}%` }} />
    </span>
  );
}

const healths = { green: ['good', 'Healthy'], yellow: ['warn', 'Degraded'], red: ['bad', 'Unavailable'] } as const;
export const HealthMark = ({ status }: { status: keyof typeof healths }) => (
  <span class={`health ${healths[status][0]}`} title={status}>
    {t(healths[status][1])}
  </span>
);
