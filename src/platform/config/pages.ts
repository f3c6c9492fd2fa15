const part = encodeURIComponent;

/** The dashboard's pages that Telegram messages and the command line link to. */
export const pages = {
  overview: (): string => "/",
  skill: (name: string): string => `/skills/${part(name)}`,
  proposals: (): string => "/proposals",
  proposal: (id: string): string => `/proposals/${part(id)}`,
  job: (id: string): string => `/jobs/${part(id)}`,
  trial: (id: string): string => `/trials/${part(id)}`,
  champion: (skill: string): string => `/skills/${part(skill)}/champion`,
  task: (id: string): string => `/tasks/${part(id)}`,
};
