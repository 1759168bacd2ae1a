<template><span hidden></span></template>

<script>
module.exports = {
  watch: {
    // A timer, because a tab in the background gets no animation frames.
    period() {
      setTimeout(() => this.event_drawn(null));
    },
  },
};
</script>
