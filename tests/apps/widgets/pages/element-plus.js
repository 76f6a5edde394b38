import ElementPlus from 'element-plus';
import 'element-plus/dist/index.css';
import { createApp, reactive } from 'vue';

const form = reactive({
  catering: false,
  room: '',
  kinds: [],
  size: 'Small',
  rating: 0,
  page: 1,
  tab: 'Plan',
  drawer: false,
  pinned: false,
});
window.state = () => JSON.parse(JSON.stringify(form));

const template = `
  <el-form label-width="100px" style="width: 600px" @submit.prevent>
    <el-form-item label="Catering"><el-switch v-model="form.catering" /></el-form-item>
    <el-form-item label="Room">
      <el-select v-model="form.room"><el-option v-for="room in ['Attic', 'Cellar', 'Hall']" :value="room" /></el-select>
    </el-form-item>
    <el-form-item label="Kinds">
      <el-checkbox-group v-model="form.kinds"><el-checkbox v-for="kind in ['Talk', 'Dance']" :value="kind" :label="kind" /></el-checkbox-group>
    </el-form-item>
    <el-form-item label="Size">
      <el-radio-group v-model="form.size"><el-radio-button v-for="size in ['Small', 'Large']" :value="size" :label="size" /></el-radio-group>
    </el-form-item>
    <el-form-item label="Rating"><el-rate v-model="form.rating" /></el-form-item>
    <el-check-tag v-model:checked="form.pinned">Pinned</el-check-tag>
    <el-tabs v-model="form.tab"><el-tab-pane v-for="tab in ['Plan', 'Guests']" :label="tab" :name="tab">About {{ tab }}.</el-tab-pane></el-tabs>
    <el-carousel height="80px" :autoplay="false" indicator-position="outside">
      <el-carousel-item v-for="band in ['Brass band', 'String trio', 'Choir']">{{ band }}</el-carousel-item>
    </el-carousel>
    <el-pagination v-model:current-page="form.page" :total="50" layout="prev, pager, next" />
    <el-button @click="form.drawer = true">Terms</el-button>
    <el-drawer v-model="form.drawer" title="Terms of hire">No fireworks.</el-drawer>
  </el-form>`;

createApp({ template, setup: () => ({ form }) })
  .use(ElementPlus)
  .mount('#app');
