/** Tells one build of eks-install from another of the same version. The bundler puts a digest of the sources here. */
export const BUILD: string = "unbundled";
