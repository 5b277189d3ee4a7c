/** Orders Kubernetes versions (`1.9` before `1.10`) and add-on versions (`v1.2.3-eksbuild.9` before `….10`). */
export const compareVersions = (a: string, b: string): number => a.localeCompare(b, "en", { numeric: true });

export const minorOf = (version: string): number => Number(version.split(".")[1]);
