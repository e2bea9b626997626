// Usage: node webhook-examples.mjs THE-LOOP EXAMPLES.json

import assert from "node:assert/strict";
import { createHmac } from "node:crypto";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { SECRET, TOKEN, withServe } from "./lib/serve.mjs";

/**
 * The item's number and the start of the event's id, for a payload that the service acts on.
 * @param {string} event
 * @param {any} payload
 * @returns {[number, string] | undefined}
 */
function expectation(event, payload) {
  const { action, comment, review, check_run: run, changes } = payload;
  const number = (payload.issue ?? payload.pull_request)?.number;
  switch (`${event.replace(/^(issues|pull_request)$/, "item")} ${action ?? ""}`.trim()) {
    case "item opened":
    case "item labeled":
    case "item reopened":
    case "item closed":
      return [number, `${action}:${number}`];
    case "item deleted":
    case "item transferred":
      return [number, `closed:${number}`];
    case "item synchronize":
      return [number, `pushed:${number}`];
    case "item edited":
      return event === "pull_request" && (changes?.body || changes?.base) ? [number, `edited:${number}`] : undefined;
    case "issue_comment created":
      return [number, `comment:${comment.id}`];
    case "pull_request_review_comment created":
      return [number, `review-comment:${comment.id}`];
    case "pull_request_review submitted":
      return [number, `review:${review.id}`];
    case "check_run created":
    case "check_run completed":
      return run.status === "completed" ? [0, `check:${run.id}`] : undefined;
    case "status":
      return payload.state === "pending" ? undefined : [0, `status:${payload.id}`];
    case "push":
      return payload.ref.startsWith("refs/heads/") && !payload.deleted ? [0, `push:${payload.after}`] : undefined;
    default:
      return undefined;
  }
}

/**
 * @param {string} url
 * @param {string} event
 * @param {string} delivery
 * @param {object} payload
 * @returns {Promise<string>} the status that it is answered with
 */
async function deliver(url, event, delivery, payload) {
  const body = JSON.stringify(payload);
  const signature = `sha256=${createHmac("sha256", SECRET).update(body).digest("hex")}`;
  const headers = { "x-github-event": event, "x-github-delivery": delivery, "x-hub-signature-256": signature };
  const answer = await fetch(`${url}/gh-webhook`, { method: "POST", headers, body });
  assert.equal(answer.status, 202, delivery);
  return /** @type {{status: string}} */ (await answer.json()).status;
}

/**
 * The record of a delivery, once it has been decided.
 * @param {string} url
 * @param {string} delivery
 * @returns {Promise<{workItem: string, eventId: string, outcome: unknown}>}
 */
async function record(url, delivery) {
  for (let tries = 0; tries < 1200; tries += 1) {
    const answer = await fetch(`${url}/api/v1/events?limit=500`, { headers: { authorization: `Bearer ${TOKEN}` } });
    const { items } = /** @type {{items: any[]}} */ (await answer.json());
    const found = items.find((item) => item.delivery === delivery);
    if (found) return found;
    await sleep(50);
  }
  assert.fail(`${delivery} was never decided`);
}

/**
 * @param {string} url
 * @param {{name: string, examples: any[]}[]} events
 */
async function check(url, events) {
  let [count, handled] = [0, 0];
  for (const { name, examples } of events) {
    for (const payload of examples) {
      count += 1;
      const [delivery, expected] = [`${name}.${payload.action}.${count}`, expectation(name, payload)];
      if (!expected) {
        assert.equal(await deliver(url, name, delivery, payload), "ignored", delivery);
        continue;
      }
      // Many examples tell of the same comment, so each gets a repository of its own.
      const repository = { ...payload.repository, id: count };
      assert.equal(await deliver(url, name, delivery, { ...payload, repository }), "accepted", delivery);
      assert.match(await deliver(url, name, `${delivery}.unchanged`, payload), /accepted|duplicate/, delivery);
      handled += 1;
      const [number, id] = expected;
      // The repository's own mailbox passes a commit on, and keeps no log.
      if (number === 0) continue;
      const { workItem, eventId } = await record(url, delivery);
      assert.ok(workItem.endsWith(`${repository.full_name.toLowerCase()}#${number}`), `${delivery}: ${workItem}`);
      assert.ok(`${eventId}:`.startsWith(`${id}:`), `${delivery}: ${eventId}`);
    }
  }
  assert.equal(count, 329);
  console.log(`${count} payloads acknowledged, ${handled} of them as events`);
}

const [program, examples] = process.argv.slice(2);
const github = createServer((_, response) => response.writeHead(404).end("{}")).listen(0, "127.0.0.1");
await once(github, "listening");
const { port } = /** @type {import("node:net").AddressInfo} */ (github.address());
const files = { "config.yaml": "routing: {authorizedUsers: [nobody], enabled: false}" };
const variables = { GITHUB_API_URL: `http://127.0.0.1:${port}`, GH_TOKEN: "unused" };
try {
  await withServe(program, files, variables, (url) => check(url, JSON.parse(readFileSync(examples, "utf8"))));
} finally {
  github.close();
}
