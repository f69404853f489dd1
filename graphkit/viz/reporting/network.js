"use strict";

// The picture of the network. A view maps a place to the screen as (x * scale + left, top - y * scale).
class Network {
  constructor(scene, [counts, steps], names, describe) {
    Object.assign(this, scene, { names, describe, chosen: -1 });
    this.canvas = document.querySelector("#network canvas");
    this.tip = document.querySelector("#network [role=tooltip]");
    this.still = document.createElement("canvas");
    this.ends = new Int32Array(2 * steps.length);
    let edge = 0;
    counts.forEach((count, node) => {
      for (let other = node; count > 0; count--, edge++) this.ends.set([node, (other += steps[edge])], 2 * edge);
    });
    const mean = this.degrees.reduce((sum, degree) => sum + degree) / counts.length;
    this.sizes = this.degrees.map((degree) => ((degree + 0.5) / (mean + 0.5)) ** 0.25);
    this.hubsFirst = [...counts.keys()].sort((one, other) => this.degrees[other] - this.degrees[one]);
    this.extent = [this.x, this.y].map((values) => values.reduce((most, value) => Math.max(most, value)));
    this.listen();
    this.fit();
  }

  screen(node) {
    return [this.x[node] * this.view.scale + this.view.left, this.view.top - this.y[node] * this.view.scale];
  }

  radius(node) {
    const zoom = this.view.scale / this.wholeScale;
    return Math.min(Math.max((0.12 * this.width * zoom ** 0.7) / Math.sqrt(this.x.length), 0.6), 5.5) * this.sizes[node];
  }

  fit() {
    [this.width, this.height] = [this.canvas.clientWidth, this.canvas.clientHeight];
    for (const each of [this.canvas, this.still]) {
      [each.width, each.height] = [this.width * devicePixelRatio, this.height * devicePixelRatio];
    }
    this.wholeScale = Math.min((this.width - 80) / (this.extent[0] || 1), (this.height - 60) / (this.extent[1] || 1));
    this.centre(this.extent[0] / 2, this.extent[1] / 2, this.wholeScale);
  }

  centre(x, y, scale) {
    this.view = { scale, left: this.width / 2 - x * scale, top: this.height / 2 + y * scale };
    this.draw();
  }

  focus(node) {
    this.chosen = node;
    this.centre(this.x[node], this.y[node], this.wholeScale * Math.max(1, Math.sqrt(this.x.length) / 15));
    this.tell(node);
  }

  zoom(factor, x = this.width / 2, y = this.height / 2) {
    const { scale, left, top } = this.view;
    factor = Math.min(Math.max(factor, this.wholeScale / 2 / scale), (2000 * this.wholeScale) / scale);
    this.move({ scale: scale * factor, left: x + (left - x) * factor, top: y + (top - y) * factor });
  }

  pan(across, down) {
    this.move({ ...this.view, left: this.view.left + across, top: this.view.top + down });
  }

  // A large graph takes long to draw, so its last drawing is stretched until the view comes to rest.
  move(view) {
    this.view = view;
    this.tip.hidden = true;
    clearTimeout(this.timer);
    if (this.ends.length + this.x.length < 10000) return this.draw();
    this.show();
    this.timer = setTimeout(() => this.draw(), 150);
  }

  pen(canvas) {
    const pen = canvas.getContext("2d");
    pen.reset();
    pen.scale(devicePixelRatio, devicePixelRatio);
    return pen;
  }

  line(pen, one, other) {
    pen.moveTo(...this.screen(one));
    pen.lineTo(...this.screen(other));
  }

  ring(pen, [x, y], radius) {
    pen.moveTo(x + radius, y);
    pen.arc(x, y, radius, 0, 2 * Math.PI);
  }

  draw() {
    const pen = this.pen(this.still);
    const isSeen = this.x.map((_, node) => {
      const [x, y] = this.screen(node);
      return x > -9 && y > -9 && x < this.width + 9 && y < this.height + 9;
    });
    this.seen = this.hubsFirst.filter((node) => isSeen[node]);
    this.drawEdges(pen, isSeen);
    for (const node of this.seen.toReversed()) {
      pen.fillStyle = this.palette[this.colours[node]];
      pen.beginPath();
      this.ring(pen, this.screen(node), this.radius(node));
      pen.fill();
    }
    this.drawMarks(pen);
    const isClose = this.view.scale > 1.5 * this.wholeScale;
    this.drawNames(pen, [...this.named, ...(isClose ? this.seen.slice(0, this.seen.length < 300 ? 300 : 25) : [])]);
    this.drawnView = this.view;
    this.show();
  }

  // Edges grow fainter with the ink that they take in all, so that a road map is clear and a dense graph is no blot.
  drawEdges(pen, isSeen) {
    const edges = [];
    let ink = 1;
    for (let end = 0; end < this.ends.length; end += 2) {
      const [one, other] = [this.ends[end], this.ends[end + 1]];
      if (!isSeen[one] && !isSeen[other]) continue;
      edges.push(end);
      ink += Math.min(Math.hypot(this.x[one] - this.x[other], this.y[one] - this.y[other]) * this.view.scale, 600);
    }
    pen.strokeStyle = `rgb(110 110 110 / ${Math.min(Math.max((0.1 * this.width * this.height) / ink, 0.012), 0.55)})`;
    for (let first = 0; first < edges.length; first += 100) {
      pen.beginPath();
      for (const end of edges.slice(first, first + 100)) this.line(pen, this.ends[end], this.ends[end + 1]);
      pen.stroke();
    }
  }

  drawMarks(pen) {
    pen.beginPath();
    for (const [one, other] of this.markedEdges) {
      this.line(pen, one, other);
      const [[x, y], [u, v]] = [this.screen(one), this.screen(other)];
      const isHardToSee = Math.hypot(x - u, y - v) < 14 && this.markedEdges.length <= 50;
      if (isHardToSee) this.ring(pen, [(x + u) / 2, (y + v) / 2], 10);
    }
    for (const node of this.markedNodes) this.ring(pen, this.screen(node), this.radius(node) + 5);
    Object.assign(pen, { strokeStyle: this.mark, lineWidth: 2 }).stroke();
  }

  drawNames(pen, nodes) {
    Object.assign(pen, { font: "12px system-ui", textAlign: "center", lineWidth: 3, lineJoin: "round" });
    Object.assign(pen, { strokeStyle: "#fff", fillStyle: "#222" });
    const boxes = [];
    for (const node of nodes) {
      const name = this.names[node].length > 26 ? `${this.names[node].slice(0, 25)}…` : this.names[node];
      const [[x, y], width] = [this.screen(node), pen.measureText(name).width + 6];
      if (boxes.some(([u, v, w]) => Math.abs(x - u) < (width + w) / 2 && Math.abs(y - v) < 16)) continue;
      boxes.push([x, y, width]);
      pen.strokeText(name, x, y - this.radius(node) - 7);
      pen.fillText(name, x, y - this.radius(node) - 7);
    }
  }

  show() {
    const [pen, view, drawn] = [this.pen(this.canvas), this.view, this.drawnView];
    const factor = view.scale / drawn.scale;
    const corner = [view.left - drawn.left * factor, view.top - drawn.top * factor];
    pen.drawImage(this.still, ...corner, this.width * factor, this.height * factor);
    if (this.chosen < 0) return;
    for (let end = 0; end < this.ends.length; end++) {
      if (this.ends[end] === this.chosen) this.line(pen, this.chosen, this.ends[end ^ 1]);
    }
    this.ring(pen, this.screen(this.chosen), this.radius(this.chosen) + 3);
    Object.assign(pen, { strokeStyle: "#222", lineWidth: 1 }).stroke();
  }

  nodeAt({ offsetX, offsetY }) {
    let [nearest, least] = [-1, 12];
    for (const node of this.seen) {
      const [x, y] = this.screen(node);
      const distance = Math.hypot(x - offsetX, y - offsetY);
      if (distance < least) [nearest, least] = [node, distance];
    }
    return nearest;
  }

  tell(node) {
    this.tip.hidden = node < 0;
    if (node < 0) return;
    const [x, y] = this.screen(node);
    this.tip.textContent = this.describe(node);
    this.tip.style.left = `${Math.max(0, Math.min(x + 14, this.width - this.tip.offsetWidth))}px`;
    this.tip.style.top = `${Math.min(y + 14, this.height - this.tip.offsetHeight)}px`;
  }

  listen() {
    const on = (kind, act) => this.canvas.addEventListener(kind, act, { passive: false });
    let last = null;
    let travel = 0;
    on("pointerdown", (event) => {
      [last, travel] = [event, 0];
      this.canvas.setPointerCapture(event.pointerId);
    });
    on("pointermove", (event) => {
      if (!last) return this.tell(this.nodeAt(event));
      const step = [event.clientX - last.clientX, event.clientY - last.clientY];
      [last, travel] = [event, travel + Math.hypot(...step)];
      this.pan(...step);
    });
    on("lostpointercapture", () => (last = null));
    on("click", (event) => {
      if (travel > 4) return;
      this.tell((this.chosen = this.nodeAt(event)));
      this.show();
    });
    on("pointerleave", () => this.tell(-1));
    on("wheel", (event) => {
      event.preventDefault();
      this.zoom(Math.exp(-event.deltaY * (event.deltaMode ? 0.06 : 0.003)), event.offsetX, event.offsetY);
    });
    on("keydown", (event) => {
      const step = { ArrowLeft: [60, 0], ArrowRight: [-60, 0], ArrowUp: [0, 60], ArrowDown: [0, -60] }[event.key];
      if (!step) return;
      event.preventDefault();
      this.pan(...step);
    });
    document.getElementById("zoom-in").addEventListener("click", () => this.zoom(2));
    document.getElementById("zoom-out").addEventListener("click", () => this.zoom(0.5));
    document.getElementById("zoom-fit").addEventListener("click", () => this.fit());
    addEventListener("resize", () => this.canvas.clientWidth !== this.width && this.fit());
  }
}
