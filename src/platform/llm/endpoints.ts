// Decides where a model's calls go. A provider's key is used only with that provider's URL setting.

import { findSettingErrors, type SettingName, type Settings } from "../config/settings.ts";
import { ModelError } from "./request.ts";

export type ProviderId = "anthropic" | "openai" | "gemini" | "openrouter" | "workers-ai" | "local";

interface ProviderInfo {
  title: string;
  keySetting: SettingName;
  urlSetting: SettingName;
  defaultUrl?: string;
  /** Matches the provider's own hostnames. */
  hosts?: RegExp;
  /** Matches the provider's API keys, if they have a unique prefix. */
  keys?: RegExp;
  /** Matches the model names that only this provider serves. */
  models?: RegExp;
  /** The default models: `main` for the `write` and `analyse` roles, and `judge` for the `judge` role. */
  defaults: { main: string; judge: string };
}

/** In order of preference. Every id except `anthropic` is also a prefix for model names, as in `gemini/NAME`. */
export const PROVIDERS: Record<ProviderId, ProviderInfo> = {
  anthropic: {
    title: "Anthropic",
    keySetting: "ANTHROPIC_API_KEY",
    urlSetting: "ANTHROPIC_BASE_URL",
    defaultUrl: "https://api.anthropic.com",
    hosts: /^api\.anthropic\.com$/,
    keys: /^sk-ant-/,
    models: /^claude-/,
    defaults: { main: "claude-sonnet-5-6", judge: "claude-haiku-5-5" },
  },
  openai: {
    title: "OpenAI",
    keySetting: "OPENAI_API_KEY",
    urlSetting: "OPENAI_BASE_URL",
    defaultUrl: "https://api.openai.com/v1",
    hosts: /(?:^|\.)api\.openai\.com$/,
    keys: /^sk-(?:proj|svcacct|admin)-/,
    models: /^(?:ft:)?(?:gpt-(?!oss)|chatgpt-|o\d)/,
    defaults: { main: "openai/gpt-6-sol", judge: "openai/gpt-6-luna" },
  },
  gemini: {
    title: "Gemini",
    keySetting: "GEMINI_API_KEY",
    urlSetting: "GEMINI_BASE_URL",
    defaultUrl: "https://generativelanguage.googleapis.com/v1beta/openai",
    hosts: /\.googleapis\.com$/,
    keys: /^AIza/,
    models: /^(?:models\/)?gemini-/,
    defaults: { main: "gemini/gemini-3.8-flash", judge: "gemini/gemini-3.5-flash-lite" },
  },
  openrouter: {
    title: "OpenRouter",
    keySetting: "OPENROUTER_API_KEY",
    urlSetting: "OPENROUTER_BASE_URL",
    defaultUrl: "https://openrouter.ai/api/v1",
    hosts: /(?:^|\.)openrouter\.ai$/,
    keys: /^sk-or-/,
    defaults: { main: "openrouter/openai/gpt-6-sol", judge: "openrouter/openai/gpt-6-luna" },
  },
  "workers-ai": {
    title: "Workers AI",
    keySetting: "WORKERS_AI_API_KEY",
    urlSetting: "WORKERS_AI_BASE_URL",
    hosts: /^api\.cloudflare\.com$/,
    models: /^@(?:cf|hf)\//,
    defaults: { main: "workers-ai/@cf/openai/gpt-oss-120b", judge: "workers-ai/@cf/openai/gpt-oss-20b" },
  },
  local: {
    title: "a local server",
    keySetting: "LOCAL_MODEL_API_KEY",
    urlSetting: "LOCAL_MODEL_BASE_URL",
    // llama.cpp accepts any name.
    defaults: { main: "local/default", judge: "local/default" },
  },
};

const PROVIDER_IDS = Object.keys(PROVIDERS) as ProviderId[];

/** Where one model is served. */
export interface Endpoint {
  /** The provider whose settings hold the URL and the key. */
  provider: ProviderId;
  /**
   * The provider that owns the URL's host, which determines the prices and the API variant. It can differ from
   * `provider`, because a setting such as `OPENAI_BASE_URL` may point to any provider.
   */
  vendor: ProviderId;
  url: string;
  /** The model's name as the endpoint knows it. */
  model: string;
}

const findProvider = (field: "hosts" | "keys" | "models", text: string): ProviderId | undefined =>
  PROVIDER_IDS.find((id) => PROVIDERS[id][field]?.test(text));

const hostOwnerOf = (url: string): ProviderId | undefined => findProvider("hosts", URL.parse(url)?.hostname ?? "");

/** The providers that are set up, in order of preference. A self-hosted Chat Completions server needs no key. */
export function configuredProviders(settings: Settings): ProviderId[] {
  return PROVIDER_IDS.filter((id) => {
    const { keySetting, urlSetting } = PROVIDERS[id];
    const url = settings[urlSetting];
    const mayBeKeyless = id === "local" || (id === "openai" && !hostOwnerOf(url ?? ""));
    return settings[keySetting] || (mayBeKeyless && url);
  });
}

/** Whether any model provider is set up. */
export function hasModel(settings: Settings): boolean {
  return configuredProviders(settings).length > 0;
}

export const SET_KEY_ADVICE = "Set ANTHROPIC_API_KEY, OPENAI_API_KEY, GEMINI_API_KEY or OPENROUTER_API_KEY";

function resolveProvider(
  settings: Settings,
  name: string,
  isInModelPrices: boolean,
): [provider: ProviderId, model: string] {
  const configured = configuredProviders(settings);
  const prefix = PROVIDER_IDS.slice(1).find((id) => name.startsWith(`${id}/`));
  // A proxy for Anthropic's Messages API may use any model name, so its models are recognised by being in MODEL_PRICES.
  const isProxied = isInModelPrices && configured.includes("anthropic") && Boolean(settings.ANTHROPIC_BASE_URL);
  if (isProxied && !(prefix && configured.includes(prefix))) return ["anthropic", name];

  const [preferred = "anthropic"] = configured;
  const impliedProvider = prefix ?? findProvider("models", name);
  const model = prefix ? name.slice(prefix.length + 1) : name;
  if (impliedProvider && configured.includes(impliedProvider)) return [impliedProvider, model];
  // OpenRouter's own names look like "openai/gpt-5" and "anthropic/claude-sonnet-5".
  const isOpenRouterName = (!impliedProvider || prefix === "openai") && name.includes("/");
  if (isOpenRouterName && configured.includes("openrouter")) return ["openrouter", name];
  // A server at OPENAI_BASE_URL may serve any provider's models.
  const isThirdPartyServer =
    preferred === "openai" && settings.OPENAI_BASE_URL && hostOwnerOf(settings.OPENAI_BASE_URL) !== preferred;
  return impliedProvider && (prefix || !isThirdPartyServer) ? [impliedProvider, model] : [preferred, name];
}

/** The endpoint for a model name, whether or not it is configured. */
export function endpointOf(settings: Settings, name: string, isInModelPrices = false): Endpoint {
  const [provider, model] = resolveProvider(settings, name, isInModelPrices);
  const { urlSetting, defaultUrl = "" } = PROVIDERS[provider];
  const url = settings[urlSetting] || defaultUrl;
  return { provider, vendor: hostOwnerOf(url) ?? provider, url, model };
}

function configurationError(message: string): ModelError {
  return new ModelError({ kind: "denied", message });
}

export function requireAnyProvider(settings: Settings): void {
  if (!hasModel(settings)) throw configurationError(`This needs a model. ${SET_KEY_ADVICE}.`);
}

/** Throws unless the endpoint has a URL, and a key that may be sent to it. */
export function requireEndpoint(settings: Settings, name: string, { provider, url }: Endpoint): void {
  const { title, keySetting, urlSetting, defaultUrl } = PROVIDERS[provider];
  const configured = configuredProviders(settings);
  const [preferred] = configured;
  if (provider === "anthropic") requireAnyProvider(settings);
  if (provider === "anthropic" && preferred && preferred !== provider) {
    const example = PROVIDERS[preferred].defaults.main;
    throw configurationError(
      `The model "${name}" needs Anthropic, which is not set up. Name another model, such as "${example}".`,
    );
  }
  if (!configured.includes(provider) || !url) {
    const missingSettings = [
      provider !== "local" && !settings[keySetting] && keySetting,
      !defaultUrl && !url && urlSetting,
    ];
    throw configurationError(
      `The model "${name}" needs ${title}. Set ${missingSettings.filter(Boolean).join(" and ")}.`,
    );
  }
  // If the name of the URL setting is misspelt, the key would be sent to the default URL instead.
  const [settingError] = findSettingErrors(settings, [urlSetting]);
  if (settingError) throw configurationError(settingError);
  const [hostOwner, keyOwner] = [hostOwnerOf(url), findProvider("keys", settings[keySetting]?.trim() ?? "")];
  if (!hostOwner || !keyOwner || hostOwner === keyOwner) return;
  const owner = PROVIDERS[keyOwner];
  const fix = keyOwner === provider ? `Correct ${urlSetting}` : `Move it to ${owner.keySetting}`;
  throw configurationError(
    `${keySetting} holds a key for ${owner.title}, so it was not sent to ${new URL(url).host}. ${fix}.`,
  );
}
