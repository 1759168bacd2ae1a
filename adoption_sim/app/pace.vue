<template><span hidden></span></template>

<script>
const NAMES = { "▶": "Play", "❚❚": "Pause" }; // SolaraViz gives its button only a symbol

module.exports = {
  mounted() {
    document.addEventListener("click", this.beforeClick, true);
    window.addEventListener("beforeprint", () => this.sizeCharts(360, 270)); // as in page.css
    window.addEventListener("afterprint", () => this.sizeCharts("auto", "auto"));
    const changes = { childList: true, characterData: true, subtree: true };
    new MutationObserver(this.nameButtons).observe(document.body, changes);
  },
  watch: {
    // A timer, because a tab in the background gets no animation frames.
    period() {
      setTimeout(() => this.event_drawn(null));
    },
  },
  methods: {
    beforeClick(click) {
      if (click.detail > 1 && click.target.closest(".publish")) click.stopPropagation();
      const button = click.target.closest(".transport button");
      if (button) this.event_pressed(this.nameOf(button) === "Pause" ? this.period : null);
    },
    nameOf: (button) => NAMES[button.textContent.trim()] || button.textContent.trim(),
    nameButtons() {
      for (const button of document.querySelectorAll(".transport button"))
        if (button.ariaLabel !== this.nameOf(button)) button.ariaLabel = this.nameOf(button);
    },
    // A page is printed before its charts would notice their new size.
    sizeCharts(width, height) {
      for (const { __vue__ } of document.querySelectorAll(".chart")) {
        __vue__.chart.resize({ width, height });
        __vue__.chart.getZr().flush();
      }
    },
  },
};
</script>
