/** The kubelet's own account of why a container cannot start. */
export interface StartError {
  /** Such as `ImagePullBackOff`. */
  readonly reason: string;
  readonly message: string;
}

/** The kubelet has refused to admit a pod that was bound to its node. */
export interface Rejection {
  readonly reason: string;
  /** The node would likely refuse other pods too. */
  readonly isNodeFault: boolean;
}
