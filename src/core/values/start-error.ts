/** The kubelet's own account of why a container cannot start. */
export interface StartError {
  /** Such as `ImagePullBackOff`. */
  readonly reason: string;
  readonly message: string;
}
