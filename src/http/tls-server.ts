import type { RequestListener } from 'node:http';
import { createServer, type Server, type ServerOptions } from 'node:https';
import { createSecureContext, type SecureContext, type SecureContextOptions, type TLSSocket } from 'node:tls';
import type { Express } from 'express';
import type { FrontProxy } from '../runtime/front-proxy.js';
import { serverOptionsFor } from './app.js';
import type { ServingCertificate } from './serving-certificate.js';

export interface ApiService {
  readonly app: Express;
  readonly frontProxy: FrontProxy;
}

/**
 * An HTTPS server that follows its certificate. An `apiService` shares it, so that one certificate and one firewall rule
 * serve both. The server then verifies client certificates, but leaves refusing to that app, since the API server calls
 * the webhook with none.
 */
export function createTlsServer(app: Express, certificate: ServingCertificate, apiService?: ApiService): Server {
  const frontProxy = apiService?.frontProxy;
  const route: RequestListener = (request, response) =>
    void (apiService && /^\/(apis|openapi)\b/.test(request.url ?? '') ? apiService.app : app)(request, response);
  const context = (): SecureContextOptions => ({
    cert: certificate.current.cert,
    key: certificate.current.key,
    // With no `ca` at all, Node would trust the public authorities.
    ca: frontProxy?.trust?.ca ?? [],
  });
  // As in Kubernetes, the authority may be an intermediate one. A server's own context has no option for that.
  const ofNamedHost = (): SecureContext => createSecureContext({ ...context(), allowPartialTrustChain: true });
  let usual = ofNamedHost();
  const ofClients: ServerOptions = {
    requestCert: true,
    rejectUnauthorized: false,
    // A standby asks by name for the key that it has, which during a renewal may be this replica's last.
    SNICallback: (name, use) => use(null, certificate.recent.find(({ id }) => id === name)?.context ?? usual),
  };
  const server = createServer({ ...serverOptionsFor(app), ...context(), ...(frontProxy && ofClients) }, route);
  const renew = (): void => {
    server.setSecureContext(context());
    usual = ofNamedHost();
  };
  certificate.on('change', renew);

  // A client certificate is verified once, in the handshake, so its connection must not outlive the authority.
  const verified = new Set<TLSSocket>();
  server.on('secureConnection', (socket) => {
    if (socket.authorized) verified.add(socket.once('close', () => verified.delete(socket)));
  });
  frontProxy?.on('change', () => {
    renew();
    for (const socket of verified) socket.destroy();
  });
  return server;
}
