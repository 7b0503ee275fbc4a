// An exported network in the browser. This file works for any game: it needs only the observation and the mask.

import { InferenceSession, Tensor } from "onnxruntime-web/wasm";

export class Agent {
  /** @param {Uint8Array} bytes The ONNX file. */
  static async open(bytes) {
    return new Agent(await InferenceSession.create(bytes));
  }

  /** @param {InferenceSession} session */
  constructor(session) {
    const [observation, mask] = session.inputMetadata.map((input) => (input.isTensor ? input.shape : []));
    this.session = session;
    this.rows = Number(observation[2]);
    this.columns = Number(observation[3]);
    this.actions = Number(mask[1]);
  }

  /**
   * A value for each action, for the player to move. Those of illegal actions mean nothing.
   * @param {number[]} planes The observation, laid out as plane, row, column.
   * @param {boolean[]} mask Which actions are legal.
   */
  async qValues(planes, mask) {
    const shape = [1, planes.length / (this.rows * this.columns), this.rows, this.columns];
    const outputs = await this.session.run({
      observation: new Tensor("float32", planes, shape),
      action_mask: new Tensor("bool", mask, [1, this.actions]),
    });
    return Array.from(/** @type {Float32Array} */ (outputs.q_values.data));
  }

  /**
   * @param {number[]} planes
   * @param {boolean[]} mask
   */
  async bestAction(planes, mask) {
    const values = (await this.qValues(planes, mask)).map((value, action) => (mask[action] ? value : -Infinity));
    return values.indexOf(Math.max(...values));
  }
}
