// Where the API server serves Bobbin's status, as the APIService v1.status.bobbin.io.
export const API_GROUP = 'status.bobbin.io';
export const API_PATH = `/apis/${API_GROUP}/v1`;
