<template>
  <label class="slider">
    <span class="name">{{ name }}</span>
    <span class="value" aria-hidden="true">{{ texts[shown] }}</span>
    <input type="range" min="0" :max="texts.length - 1" :value="shown" :disabled="texts.length < 2"
      :aria-label="name" :aria-valuetext="texts[shown]" @input="move" @blur="send" />
  </label>
</template>

<script>
// Until its last move is answered, the slider shows that move: an older answer would undo presses.
module.exports = {
  data: () => ({ wanted: 0, unsent: false, sent: 0 }),
  computed: {
    shown() {
      return this.unsent || this.sent > this.answer.move ? this.wanted : this.answer.place;
    },
  },
  watch: {
    "answer.move"(move) {
      if (move >= this.sent) this.send();
    },
  },
  methods: {
    move(input) {
      [this.wanted, this.unsent] = [Number(input.target.value), true];
      if (this.answer.move >= this.sent) this.send();
    },
    send() {
      if (!this.unsent) return;
      [this.sent, this.unsent] = [Math.max(this.sent, this.answer.move) + 1, false];
      this.event_moved({ place: this.wanted, move: this.sent });
    },
  },
};
</script>
