/** Text objects under one prefix of a bucket or in one folder. Keys are separated by slashes. */
export interface Store {
  /** As `--state` takes it. */
  url: string;
  /** As `pulumi login` takes it. */
  backendUrl: string;
  within(prefix: string): Store;
  /** Makes the place if it is ours to make. The only call that may be needed before a write. */
  prepare(): Promise<void>;
  read(key: string): Promise<string | undefined>;
  write(key: string, text: string): Promise<void>;
  /** Writes only if the key is free, and says whether it was. */
  create(key: string, text: string): Promise<boolean>;
  remove(keys: string[]): Promise<void>;
  /** Every key at any depth. */
  keys(): Promise<string[]>;
  /** The names one level down that have keys beneath them. */
  folders(): Promise<string[]>;
}
