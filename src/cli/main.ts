#!/usr/bin/env node
import { Command } from 'commander';
import { appsCommand } from './apps.js';
import { dashboardCommand } from './dashboard.js';
import { demoCommand } from './demo.js';
import { explainCommand } from './explain.js';
import { importKueueCommand, importVolcanoCommand, importYarnCommand, importYuniKornCommand } from './import.js';
import { moveCommand, prioritizeCommand } from './move.js';
import { nodesCommand } from './nodes.js';
import { run } from './program.js';
import { queuesCommand } from './queues.js';
import { releaseAllCommand } from './release-all.js';
import { serveCommand } from './serve.js';
import { simulateCommand } from './simulate.js';
import { usageCommand } from './usage.js';
import { validateCommand } from './validate.js';
import { windowsCommand } from './windows.js';

const program = new Command('bobbin')
  .description('Capacity queues for the stock kube-scheduler')
  .addCommand(demoCommand())
  .addCommand(serveCommand())
  .addCommand(queuesCommand())
  .addCommand(appsCommand())
  .addCommand(usageCommand())
  .addCommand(nodesCommand())
  .addCommand(windowsCommand())
  .addCommand(explainCommand())
  .addCommand(dashboardCommand())
  .addCommand(moveCommand())
  .addCommand(prioritizeCommand())
  .addCommand(validateCommand())
  .addCommand(simulateCommand())
  .addCommand(importKueueCommand())
  .addCommand(importVolcanoCommand())
  .addCommand(importYuniKornCommand())
  .addCommand(importYarnCommand())
  .addCommand(releaseAllCommand());

await run(program);
