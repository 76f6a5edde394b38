import Alert from '@mui/material/Alert';
import Stack from '@mui/material/Stack';
import Typography from '@mui/material/Typography';
import { useEffect, useState } from 'react';
import { createRoot } from 'react-dom/client';
import { OrderForm } from './OrderForm.jsx';
import { OrderGrid } from './OrderGrid.jsx';

const request = options => fetch('/api/orders', options).then(response => response.json());

function App() {
  const [orders, setOrders] = useState([]);
  const [message, setMessage] = useState();
  useEffect(() => void request().then(setOrders), []);

  async function save(changed, summary) {
    setOrders(await request({ method: 'PUT', body: JSON.stringify(changed) }));
    setMessage(summary);
  }

  function add(order) {
    const id = Math.max(0, ...orders.map(each => each.id)) + 1;
    return save([...orders, { id, ...order }], `Added order ${id}`);
  }

  async function update(order) {
    const changed = orders.map(each => (each.id === order.id ? order : each));
    await save(changed, `Saved order ${order.id}`);
    return order;
  }

  function remove(ids) {
    const kept = orders.filter(({ id }) => !ids.includes(id));
    return save(kept, `Deleted order ${ids.join(', ')}`);
  }

  return (
    <Stack component="main" spacing={2}>
      <Typography variant="h5" component="h1">
        Orders
      </Typography>
      <OrderForm onAdd={add} />
      <OrderGrid orders={orders} onUpdate={update} onRemove={remove} />
      {message && <Alert onClose={() => setMessage()}>{message}</Alert>}
    </Stack>
  );
}

createRoot(document.getElementById('root')).render(<App />);
