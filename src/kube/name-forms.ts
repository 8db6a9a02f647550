// The forms that Kubernetes allows, as in k8s.io/apimachinery/pkg/util/validation.

export const DOMAIN = String.raw`[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?(\.[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?){0,20}`;
const NAME = String.raw`[A-Za-z0-9]([A-Za-z0-9._-]{0,61}[A-Za-z0-9])?`;

export const LABEL_VALUE = new RegExp(`^(${NAME})?$`);
export const LABEL_KEY = new RegExp(`^(${DOMAIN}/)?${NAME}$`);
export const RESOURCE_NAME = new RegExp(
  `^(cpu|memory|ephemeral-storage|pods|hugepages-[0-9]+[KMGT]i|${DOMAIN}/${NAME})$`,
);
