<template>
  <input class="finder" placeholder="Find id" aria-label="Find a physician by id"
    enterkeyhint="go" autocapitalize="off" @change="find" />
</template>

<script>
module.exports = {
  methods: {
    // Only a finished id counts, and the box is emptied so that it never names somebody else.
    find({ target }) {
      const id = target.value.trim();
      target.value = "";
      if (id) this.event_entered(id);
    },
  },
};
</script>
