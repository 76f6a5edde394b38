import { Calendar } from 'fullcalendar';

const calendar = new Calendar(document.getElementById('app'), {
  initialDate: '2024-03-01',
  height: 680,
  editable: true,
  events: [
    { title: 'Boat show', start: '2024-03-11', end: '2024-03-15' },
    { title: 'Audit', start: '2024-03-05' },
  ],
});
calendar.render();
window.state = () => Object.fromEntries(calendar.getEvents().map(event => [event.title, event.startStr]));
