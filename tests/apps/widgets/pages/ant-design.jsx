import {
  Button,
  Carousel,
  Collapse,
  Drawer,
  Input,
  Modal,
  Rate,
  Segmented,
  Select,
  Slider,
  Splitter,
  Steps,
  Switch,
  Tabs,
  Typography,
  message,
} from 'antd';
import { useState } from 'react';
import { createRoot } from 'react-dom/client';

const state = {};
window.state = () => state;
const keep = name => value => (state[name] = value);
const optionsOf = labels => labels.map(label => ({ label, value: label.toLowerCase() }));
const PORTS = optionsOf(Array.from({ length: 200 }, (_, index) => `Port ${index + 1}`));
const panels = (...labels) =>
  labels.map(label => ({ key: label, label, children: `All about ${label.toLowerCase()}.` }));

function Booking() {
  const [open, setOpen] = useState('');
  return (
    <div style={{ display: 'grid', gridTemplateColumns: '600px', gap: 8 }}>
      <Steps current={1} size="small" items={[{ title: 'Route' }, { title: 'Extras' }, { title: 'Pay' }]} />
      <Select aria-label="Port" options={PORTS} onChange={keep('port')} />
      <Select
        aria-label="Meals"
        mode="multiple"
        options={optionsOf(['Lunch', 'Tea', 'Dinner'])}
        onChange={keep('meals')}
      />
      <Segmented options={['Single', 'Return', 'Season']} onChange={keep('ticket')} />
      <div>
        <Switch aria-label="Cabin" onChange={keep('cabin')} /> <Rate onChange={keep('stars')} />{' '}
        <Typography.Text delete>€95</Typography.Text> €60
      </div>
      <Slider ariaLabelForHandle="Bags" max={10} onChange={keep('bags')} />
      <Input.OTP onChange={keep('code')} />
      <Tabs items={panels('Decks', 'Pets')} onChange={keep('tab')} />
      <Collapse items={panels('Refunds')} />
      <Carousel arrows style={{ background: '#468' }} afterChange={keep('slide')}>
        {['Spring offer', 'Summer offer', 'Winter offer'].map(text => (
          <p key={text}>{text}</p>
        ))}
      </Carousel>
      <Splitter style={{ height: 50 }} onResizeEnd={keep('sizes')}>
        <Splitter.Panel>Map</Splitter.Panel>
        <Splitter.Panel>List</Splitter.Panel>
      </Splitter>
      <div>
        <Button onClick={() => setOpen('drawer')}>Help</Button> <Button onClick={() => setOpen('modal')}>Seat</Button>{' '}
        <Button onClick={() => setTimeout(() => message.error('Card declined', 0.6), 900)}>Pay</Button>
      </div>
      <Drawer title="Help desk" open={open === 'drawer'} onClose={() => setOpen('')}>
        Call the harbour.
      </Drawer>
      <Modal title="Choose a seat" open={open === 'modal'} onOk={() => setOpen('')} onCancel={() => setOpen('')}>
        <Select
          aria-label="Side"
          style={{ width: 200 }}
          options={optionsOf(['Window', 'Aisle'])}
          onChange={keep('side')}
        />
      </Modal>
    </div>
  );
}

createRoot(document.getElementById('app')).render(<Booking />);
