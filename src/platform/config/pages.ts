const encode = encodeURIComponent;

/** The URL paths of the dashboard pages that Telegram messages and the command line link to. */
export const pagePaths = {
  overview: (): string => "/",
  skill: (name: string): string => `/skills/${encode(name)}`,
  proposals: (): string => "/proposals",
  proposal: (id: string): string => `/proposals/${encode(id)}`,
  job: (id: string): string => `/jobs/${encode(id)}`,
  trial: (id: string): string => `/trials/${encode(id)}`,
  champion: (skill: string): string => `/skills/${encode(skill)}/champion`,
  task: (id: string): string => `/tasks/${encode(id)}`,
};
