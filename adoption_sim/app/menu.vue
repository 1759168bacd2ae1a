<template>
  <div class="choices" role="group" :aria-label="name">
    <span class="name">{{ name }}</span>
    <button v-for="(text, place) in texts" :key="place" :aria-pressed="String(place === chosen)"
      @click="event_chose(place)">{{ text }}</button>
  </div>
</template>
